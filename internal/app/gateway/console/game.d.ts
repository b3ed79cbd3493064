// What the Game page reads and sends.
declare namespace Api {
  interface Switch { kind: string; id: string; since: string; actor: string; reason: string }
  interface Version {
    version: number; hash: string; status: "in force" | "scheduled" | "replaced" | "cancelled";
    at?: string; publishedAt: string; actor: string; reason: string;
  }
  interface Change { path: string; before?: string; after?: string; price?: boolean }
  interface Broadcast {
    id: string; status: "open" | "cancelled" | "expired"; goods: Goods; messageKey?: string;
    minLevel: number; maxLevel: number; createdAt: string; expiresAt?: string;
  }
  interface MailTerms { goods: Goods; messageKey?: string; expiresInSeconds: number }

  interface Routes {
    "switches": { items: Switch[]; commands: string[] };
    "catalog/versions": { items: Version[]; fileKeepers: { partitions: number; of: number } };
    "catalog/diff": { from: number; to: number; changes: Change[] };
    "broadcasts": Page<Broadcast>;
  }
  interface Posts { "clawback/plan": { plan: string; found: Effect } }

  interface Actions {
    switch: { kind: string; id: string; off: boolean; force?: boolean };
    publish: { file: string; at?: string };
    rollback: { version: number };
    unschedule: { version: number };
    broadcast: MailTerms & { minLevel: number; maxLevel: number };
    withdraw: { broadcastId: string };
    mailing: { mail: MailTerms; name?: string; file: string; column?: string };
    clawback: { plan: string };
  }
}
