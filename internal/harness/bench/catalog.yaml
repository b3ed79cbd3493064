# Potions stack without limit here, so that a bag stays at 30 stacks however long a run is.
bag: {slots: 200}
equipmentSlots: [weapon]
currencies:
  gold: {cap: 1000000000000}
items:
  potion: {maxStack: 1000000000}
  ore: {maxStack: 1000000}
  hide: {maxStack: 99}
  sword:
    equipment:
      slot: weapon
      durability: 100
      repair: {currencies: {gold: 20}}
      affixes:
        - {stat: attack, min: 10, max: 20}
        - {stat: criticalRate, min: 0.01, max: 0.05}
offers:
  potion:
    price: {currencies: {gold: 30}}
    gives: {items: [{templateId: potion, quantity: 1}]}
loot:
  chest:
    rolls: 2
    entries:
      - {weight: 70, gives: {currencies: {gold: 25}}}
      - {weight: 28, gives: {items: [{templateId: ore, quantity: 5}]}}
      - {weight: 2, gives: {items: [{templateId: sword, quantity: 1}]}, pity: 40}
market: {feeBasisPoints: 500}
