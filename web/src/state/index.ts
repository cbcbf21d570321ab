// The page's state, as signals.

export * from "./history";
export * from "./panel";
export * from "./place";
export * from "./present";
export * from "./reading";
export * from "./stored";
export * from "./theme";
