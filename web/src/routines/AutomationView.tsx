/** What runs without being asked each time: the Task's launches, routines and pull request watches. */

export function AutomationView() {
  return <section aria-label="Automation" />;
}
