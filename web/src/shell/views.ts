// What the stage can show. The timeline goes with the views that have a past.

import { Building2, CalendarClock, PackageOpen, StickyNote, Waypoints } from "lucide-preact";
import { BoardView } from "../board/BoardView";
import { GraphView } from "../graph/GraphView";
import { OfficeView } from "../office/OfficeView";
import { OutputView } from "../output/OutputView";
import { AutomationView } from "../routines/AutomationView";

export const VIEWS = {
  office: { label: "Office", icon: Building2, View: OfficeView, hasPast: true },
  graph: { label: "Graph", icon: Waypoints, View: GraphView, hasPast: true },
  board: { label: "Board", icon: StickyNote, View: BoardView, hasPast: false },
  output: { label: "Output", icon: PackageOpen, View: OutputView, hasPast: false },
  automation: { label: "Automation", icon: CalendarClock, View: AutomationView, hasPast: false },
};
