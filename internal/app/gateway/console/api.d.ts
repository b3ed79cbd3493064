// The parts of the gateway's responses that the console reads. /openapi.json describes them in full.
declare namespace Api {
  /** A whole number in decimal, since it can pass 2^53. */
  type Total = string;

  interface Page<Item> { items: Item[]; next?: string }
  interface Problem { detail: string; errors?: { location: string; message: string }[] }
  type Role = "viewer" | "support" | "economy" | "admin";
  interface Session { signedIn: boolean; loginUrl?: string; problem?: string; name?: string; roles?: Role[]; secondsLeft?: number; fingerprint?: string }

  interface Affix { stat: string; value: number }
  interface Goods { currencies?: Record<string, number>; items?: { templateId: string; quantity: number }[]; instances?: string[] }
  interface Slot { slot: number; templateId: string; quantity: number; instanceId?: string }
  interface Instance {
    instanceId: string; templateId: string; owner: string; location: string;
    upgradeLevel: number; durability: number; affixes?: Affix[]; locked: boolean; bound: boolean;
  }
  interface Bag {
    playerId: string; version: number; level: number; accountId?: string; bagSlots: number; updatedAt?: string;
    currencies: Record<string, number>; equipment: Record<string, string>;
    page: number; nextPage?: number; slots: Slot[]; instances: Instance[];
  }
  interface Catalog {
    hash: string; bagSlots: number; equipmentSlots: string[]; languages: string[];
    currencies: { id: string; name: string }[]; items: { id: string; name: string; durability?: number }[];
  }

  interface Escrow { id: string; status: string; from?: string; to?: string; goods: Goods; createdAt: string; expiresAt?: string; closedAt?: string }
  interface Mail extends Escrow { cause: string; about?: string; messageKey?: string }
  interface Trade extends Escrow { want: Goods; void?: boolean }
  interface Lot { templateId: string; quantity: number; instanceId?: string; upgradeLevel?: number; affixes?: Affix[] }
  interface Order extends Escrow { currency: string; price: number; auction: boolean; bid?: number; bidder?: string; lots: Lot[] }

  interface EventRef { time: string; type: string; command: string; playerId: string; requestId: string; reason?: string; actor?: string }
  interface Posting { asset: string; amount: number; from: string; to: string; instanceId?: string }
  interface Entry extends EventRef {
    postings?: Posting[]; omittedPostings?: number; outcome?: string; error?: { code: string; message: string };
    notices?: { kind: string; about: string }[]; instances?: { instanceId: string; templateId: string }[];
    steps?: CommandStep[]; attempt?: { commands?: string[] }; changes?: Change[]; maybe?: boolean; onceKey?: string;
  }
  interface Change { kind: string; id?: string; of?: string; value?: string }
  interface Draw { table: string; entry: number; goods?: Goods; loot?: string; pity?: boolean; duplicate?: boolean; replaced?: Goods["items"]; times?: number }
  interface CommandStep { command: string; offerId?: string; recipeId?: string; lootId?: string; requestId?: string; count?: number; draws?: Draw[] }
  interface EscrowHistory { items: (EventRef & { postings: Posting[] })[]; truncated: boolean }
  interface Step extends EventRef { instanceVersion: number; from?: string; through?: string[]; outcome?: string; instance: Instance }
  interface Transfer { from: string; to: string; asset: string; via: string; amount: Total; count: number; last: string; hop: number; pending?: boolean }

  interface Bucket { start: string }
  interface Flow extends Bucket { direction: string; activity: string; reason?: string; amount: Total }
  interface Supply { current: Total; points: (Bucket & { minted: Total; burned: Total; supply: Total })[] }
  interface Candle extends Bucket { open: number; high: number; low: number; close: number; volume: Total }
  interface Asset { asset: string; soldFor?: string[] }

  interface Partition { partition: number; offset: number; lag: number; position: number; unpublished: number; replaying: boolean; stuck?: string }
  interface Wait { count: number; oldest?: string }
  interface ViewHealth { view: string; projectors: number; failing?: boolean; rebuilding?: boolean; problem?: string; applied: number; behind: Wait }
  interface Health { now: string; database: boolean; kafka: boolean; processors?: number; rebalancing?: boolean; commands?: Wait; unpublished?: Wait; views?: ViewHealth[] }
  interface DeadLetter { cause: string; topic: string; partition: number; offset: number; time: string; key: string; value: string; size: number }

  interface Routes {
    "catalog": Catalog;
    "players/{playerId}/bag": Bag;
    "players/{playerId}/instances": Page<Instance>;
    "players/{playerId}/mail": Page<Mail>;
    "players/{playerId}/trades": Page<Trade>;
    "players/{playerId}/orders": Page<Order>;
    "players/{playerId}/guilds": Page<{ guildId: string; role: string }>;
    "players/{playerId}/history": Page<Entry>;
    "instances/{instanceId}": Instance;
    "instances/{instanceId}/provenance": Page<Step>;
    "mail/{mailId}": Mail;
    "trades/{tradeId}": Trade;
    "orders/{orderId}": Order;
    "orders": Page<Order>;
    "guilds/{guildId}": { members: { playerId: string; role: string }[] };
    "guilds/{guildId}/vault": { goods: Goods; instances: Instance[] };
    "transfers": { transfers: Transfer[]; truncated: boolean; next?: string; pendingTruncated?: boolean };
    "mail/{mailId}/history": EscrowHistory;
    "trades/{tradeId}/history": EscrowHistory;
    "orders/{orderId}/history": EscrowHistory;
    "find": { items: { kind: string; id: string; by?: string; entry?: Entry }[]; truncated: boolean; incomplete: boolean };
    "economy/assets": Page<Asset>;
    "economy/flows": Page<Flow>;
    "economy/supply": Supply;
    "economy/prices": Page<Candle>;
    "economy/holders": Page<{ playerId: string; amount: Total }>;
    "economy/activity": Page<Bucket & { players: number }>;
    "economy/rejections": Page<Bucket & { code: string; count: number }>;
    "partitions": Page<Partition>;
    "pipeline": Health;
    "dead-letters": { items: DeadLetter[]; total: number };
  }
}
