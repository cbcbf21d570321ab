// The frame around the views.

import { task } from "../state";

export function App() {
  return <main>{task}</main>;
}
