// What the economy, market and player pages read, beyond api.d.ts.
declare namespace Api {
  interface Order { currentPrice: number; unitPrice?: number; minBid?: number }
  interface Supply { atEnd: Total }
  interface Instance { expiresAt?: string }
  interface Bag {
    regen?: Record<string, { upTo: number; nextAt?: string }>; debts?: Record<string, number>;
    restriction?: { scope: string; until?: string; closed?: boolean; closing?: boolean };
  }

  interface Pity { at: number; softFrom?: number; counter: string }
  interface Catalog { offers?: { id: string }[]; loot?: { id: string; entries?: { pity?: Pity }[] }[] }

  interface Offer {
    offerId: string; price: Goods; gives: Goods; loot?: string; until?: string; disabled?: boolean;
    left?: number; resetsAt?: string; unmet?: { message: string };
  }
  interface Counter { name: string; value: number; limit?: number; resetsAt?: string; readyAt?: string }

  interface Sale extends Bucket { offerId: string; purchases: Total; refunds?: Total; buyers: number; spent: { asset: string; amount: Total; refunded?: Total }[] }
  interface Odds { base: number; withPity: number; gives?: Goods; loot?: string }
  interface Prize { table: string; entry: number; wins: number; byPity: number; rate: number; odds?: Odds }
  interface Draws { catalog: string; last: string; draws: number; prizes: Prize[]; noOdds?: string }

  interface Routes {
    "players/{playerId}/offers": Page<Offer>;
    "players/{playerId}/counters": Page<Counter>;
    "economy/coverage": { resolution: string; from: string; to: string };
    "economy/sales": Page<Sale>;
    "economy/draws": Page<Draws>;
  }
}
