// The model: the true state of the current Task at any moment.

export * from "./members";
export * from "./messages";
export * from "./paced";
export * from "./world";
