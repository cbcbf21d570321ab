// The page starts here.

import "./styles/tokens.css";
import "./styles/base.css";
import "./styles/controls.css";
import { render } from "preact";
import { connect } from "./api/live";
import { watchNeeds } from "./needs/alerts";
import { App } from "./shell/App";

connect();
watchNeeds();
render(<App />, document.getElementById("app") as HTMLElement);
