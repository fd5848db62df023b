# What the courier has seen of the warehouse, and routes through it: map.rhai in Ruby.
# A place is a cell's number, y * SIDE + x, on a sheet that is larger than any warehouse.
class Map
  SIDE = 40
  WAYS = { -SIDE => "north", SIDE => "south", -1 => "west", 1 => "east" }.freeze
  GLYPHS = { "base" => "B", "clerk" => "C", "parcel" => "P", "guard" => "G", free: ".", wall: "#" }.freeze

  # Routes keep further than this from the guard.
  BERTH = 3
  FLIGHT_STEPS = 9

  def initialize
    @cells, @things, @route = {}, {}, []
    @width = @height = 0
  end

  def look(here, cells)
    @here = place_at(*here)
    @route.shift if @route.first == @here
    cells.each do |x, y, is_wall|
      @cells[place_at(x, y)] = is_wall ? :wall : :free
      @width, @height = [@width, x + 1].max, [@height, y + 1].max
    end
    # The guard moves, so where it was is of no use.
    forget("guard")
  end

  def mark(thing, place)
    @things[thing] = place_at(*place)
  end

  def forget(thing) = @things.delete(thing)

  def explore
    search { |place| frontier?(place) } if turn_to("explore") || !frontier?(@route.last)
  end

  def head_for(thing)
    return unless turn_to(thing)

    search { |place| place == @things[thing] }
    # It may have been seen across a shelf, with the way round still unknown.
    explore if @route.empty? && !guard
  end

  def stroll
    @purpose = "stroll"
    @route = [neighbours(@here).sample].select { |place| @cells[place] == :free }
  end

  # Heads for the place furthest from the guard, among those that the courier gets to well before it.
  def flee
    came_from, ring = {}, [@here]
    (1..FLIGHT_STEPS).each do |steps|
      ring = ring.flat_map { |place| spread(place, came_from, (steps + 1) / 2) }
    end
    @purpose = "flee"
    trace_back(came_from, [@here, *came_from.keys].max_by { |place| distance(place, guard) })
  end

  def next_direction = @route.empty? ? "nowhere" : WAYS.fetch(@route.first - @here)

  # A glyph for each cell, a string for each row.
  def picture
    glyphs = @cells.transform_values(&GLYPHS)
    @route.each { |place| glyphs[place] = "*" }
    @things.each { |thing, place| glyphs[place] = GLYPHS[thing] }
    glyphs[@here] = "@"
    Array.new(@height) { |y| Array.new(@width) { |x| glyphs.fetch(place_at(x, y), " ") }.join }
  end

  private

  def place_at(x, y) = y * SIDE + x
  def distance(a, b) = (a % SIDE - b % SIDE).abs + (a / SIDE - b / SIDE).abs
  def neighbours(place) = WAYS.keys.map { |way| place + way }
  def frontier?(place) = neighbours(place).any? { |neighbour| !@cells.key?(neighbour) }
  def guard = @things["guard"]

  # Whether the route must be planned anew for this purpose.
  def turn_to(purpose)
    is_stale = purpose != @purpose || @route.empty? || guard
    @purpose = purpose
    is_stale
  end

  # Breadth first from here, to the nearest place that the block accepts. Leaves the route empty where there
  # is no way.
  def search
    came_from, queue = { @here => @here }, [@here]
    queue.concat(spread(queue.shift, came_from, BERTH)) until queue.empty? || yield(queue.first)
    trace_back(came_from, queue.first || @here)
  end

  # The free neighbours that no way has reached yet, and that lie further than `berth` from the guard.
  def spread(place, came_from, berth)
    reached = neighbours(place).select do |other|
      @cells[other] == :free && !came_from.key?(other) && (!guard || distance(other, guard) > berth)
    end
    reached.each { |other| came_from[other] = place }
  end

  def trace_back(came_from, goal)
    @route = Enumerator.produce(goal, &came_from).take_while { |place| place != @here }.reverse
  end
end

map = Map.new
