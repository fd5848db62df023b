item(key). item(gem).
needs(gem, key).

blocked(Item) :- needs(Item, Tool), not hold(Tool).
wanted(Item) :- item(Item), not hold(Item), not blocked(Item).
