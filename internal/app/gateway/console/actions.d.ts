// What the console sends to /v1/actions and /v1/jobs, and what it reads of their answers.
declare namespace Api {
  interface Effect {
    summary: string; warnings?: string[]; postings?: Posting[]; omittedPostings?: number;
    tables?: { title: string; header: string[]; rows: string[][]; omittedRows?: number }[];
  }
  interface Preview { id: string; seen: string; needsApproval?: string; effect: Effect }
  interface Job {
    id: string; action: string; roles: Role[]; reason: string; askedBy: { name: string }; askedAt: string;
    state: "pending" | "running" | "interrupted" | "done" | "refused" | "declined" | "abandoned";
    needsApproval?: string; approvedBy?: string; declinedBy?: string;
    effect: Effect; outcome?: Effect; problem?: string; hasFile?: boolean; stepsDone?: number; steps?: number;
  }

  interface Entry { approvedBy?: string }
  interface GlobalPayload {
    kind?: string; id?: string; off?: boolean; at?: string; version?: number; playerId?: string; broadcastId?: string;
    goods?: Goods; messageKey?: string; minLevel?: number; maxLevel?: number; expiresInSeconds?: number;
  }
  interface CommandStep { payload?: GlobalPayload; catalogVersion?: number; broadcastId?: string }

  interface Routes {
    "staff/log": Page<Entry>;
    "jobs": { items: Job[]; truncated: boolean };
    "jobs/{jobId}": Job;
  }
  interface Posts {
    "actions/{name}/preview": Preview;
    "actions/{name}": Job;
    "jobs/{jobId}/preview": Preview;
    "jobs/{jobId}/approve": Job;
    "jobs/{jobId}/decline": Job;
    "jobs/{jobId}/resume": Job;
  }

  interface Place { mailId?: string; tradeId?: string; orderId?: string; guildId?: string }
  /** The input of each action. */
  interface Actions {
    grant: { playerId: string; goods: Goods };
    mail: { playerId: string; goods: Goods; messageKey?: string; expiresInSeconds: number };
    revoke: { playerId: string; goods: Goods; shortfall?: string };
    reverse: { playerId: string; requestId: string; shortfall?: string };
    restrict: { playerId: string; scope?: string; until?: string };
    export: { playerId: string };
    close: { playerId: string };
    shut: { playerId: string } & Place;
    seize: { playerId: string; goods: Goods } & Place;
  }
}
