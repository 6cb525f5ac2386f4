// The shapes that cross between Python and the page. grader/site/ writes them.

/** Where the site's files are, and the size of each that Python needs. */
export interface Site {
  app: string;
  python: string;
  course: string;
  sizes: Record<string, number>;
}

/** The text of each file, by its path in the lab. */
export type Files = Record<string, string>;

export interface Step {
  number: number;
  title: string;
  part: number;
  file: string;
  points: number;
  elective: boolean;
  lesson: string;
  hints: string[];
  stubs: { name: string; rules: { number: string; html: string }[] }[];
  /** What it needs that a browser lacks, such as "threads", or "". */
  needs: string;
}

export interface Course {
  title: string;
  parts: string[];
  commands: string[];
  transcripts: string[];
  steps: Step[];
  deadlines: { name: string; due: string; steps: number[] }[];
  starter: Files;
  given: Files;
}

export type Where = [file: string, line: number, inFunction: string];
export type Span = [text: string, style: string];

/** What came over the wire. The learner's code wrote part of it, so it can have any shape. */
// biome-ignore lint/suspicious/noExplicitAny: see above
export type Wire = any;

export interface LabEvent {
  kind: string;
  text: string;
  where: Where | null;
  [fact: string]: Wire;
}

export interface Conversation {
  kind: "conversation";
  events: LabEvent[];
  output: string;
  fault: { message: string; type: string; where: Where | null } | null;
}

export interface StepResult {
  kind: "result";
  step: number;
  passed: number;
  checks: number;
}

export interface Marks {
  kind: "marks";
  label: string;
  /** null: it was not run. */
  passes: Record<string, boolean | null>;
  command: string;
}

/** One thing that a command printed. */
export type Block =
  | { kind: "paragraph"; label: Span | null; spans: Span[]; indent: number }
  | { kind: "command"; label: string; command: string; indent: number }
  | { kind: "plain"; spans: Span[] }
  | Marks
  | Conversation
  | StepResult;

export interface Outcome {
  /** The exit status, or -1 if the command was stopped. */
  status: number;
  /** The files that the command wrote. */
  changed: Files;
}

export type Job = { type: "run"; command: string; files: Files } | { type: "pack"; files: Files };

export type Request =
  | { type: "start"; site: Site; base: string }
  | { type: "prepare"; step: number }
  /** The job is cancelled once its `lease`, a blob's address, is revoked. */
  | (Job & { lease: string });

export type Report =
  | { type: "progress"; share: number; text: string }
  | { type: "ready" }
  | { type: "block"; block: Block }
  /** The learner's code is running, and has this long. 0 means that it has ended. */
  | { type: "timer"; seconds: number }
  | { type: "late"; where: string }
  | { type: "download"; name: string; base64: string }
  | { type: "done"; outcome: Outcome }
  | { type: "broken"; message: string };
