# Tight bounds, so that a few dozen commands reach them.
bag: {slots: 4, maxSlots: 4}
equipmentSlots: [weapon]
currencies:
  gold: {cap: 500}
items:
  ore: {maxStack: 5}
  sword: {equipment: {slot: weapon, durability: 10, affixes: [{stat: attack, min: 1, max: 1000}]}}
offers:
  ore: {price: {currencies: {gold: 7}}, gives: {items: [{templateId: ore, quantity: 2}]}, limitPerPlayer: 3}
loot:
  chest:
    entries:
      - {weight: 3, gives: {currencies: {gold: 9}}}
      - {weight: 1, gives: {items: [{templateId: sword, quantity: 1}]}, pity: 2}
market: {feeBasisPoints: 500}
guilds: {vaultSlots: 10}
