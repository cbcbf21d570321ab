export function OfficeView() {
  return null;
}
