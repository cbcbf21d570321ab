/** The way to share the current Task, beside the Task switcher. */

export function ShareButton() {
  return null;
}
