# The offers named cheap are the mistake.
bag: {slots: 200, maxSlots: 100000}
equipmentSlots: [weapon]
currencies:
  gold: {cap: 1000000000000}
  energy: {cap: 100, regen: {amount: 1, everySeconds: 1, upTo: 50}}
items:
  potion: {maxStack: 99, use: {}}
  ore: {maxStack: 99}
  chest: {maxStack: 10, use: {loot: chest}}
  badge: {maxStack: 1, maxOwned: 1, duplicate: {currencies: {gold: 7}}}
  sword:
    equipment: {slot: weapon, durability: 100, bindOnEquip: true, repair: {currencies: {gold: 20}}, upgrades: sword, affixes: [{stat: attack, min: 1, max: 99}]}
offers:
  potion: {price: {currencies: {gold: 10}}, gives: {items: [{templateId: potion, quantity: 1}]}}
  ore: {price: {currencies: {gold: 2}}, gives: {items: [{templateId: ore, quantity: 1}]}}
  cheapPotion: {price: {currencies: {gold: 1}}, gives: {items: [{templateId: potion, quantity: 1}]}}
  cheapOre: {price: {currencies: {gold: 1}}, gives: {items: [{templateId: ore, quantity: 10}]}}
  cheapSword: {price: {currencies: {gold: 1}}, gives: {items: [{templateId: sword, quantity: 1}]}}
  cheapChest: {price: {currencies: {gold: 1}}, gives: {items: [{templateId: chest, quantity: 1}]}}
  cheapBadge: {price: {currencies: {energy: 5}}, gives: {items: [{templateId: badge, quantity: 1}]}}
recipes:
  sword:
    takes: {currencies: {gold: 50}, items: [{templateId: ore, quantity: 10}]}
    gives: {items: [{templateId: sword, quantity: 1}]}
upgrades:
  sword:
    - {cost: {items: [{templateId: ore, quantity: 8}]}, chance: 1}
    - {cost: {currencies: {gold: 100}}, chance: 0, onFailure: keep}
loot:
  chest:
    rolls: 2
    entries:
      - {weight: 1, gives: {currencies: {gold: 25}}}
      - {weight: 1, gives: {items: [{templateId: ore, quantity: 5}]}}
market: {feeBasisPoints: 500, listingFeeBasisPoints: 100}
trades: {feeBasisPoints: 200}
