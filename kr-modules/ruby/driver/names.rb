# What a tree does with names.
module Jazzyk
  module Names
    module_function

    def children(node) = node.children.grep(Tree::Node)

    def each_node(node, &block)
      yield node
      children(node).each { |child| each_node(child, &block) }
    end

    # The variables of a text's top level.
    def locals(tree) = tree.children.first.compact.map(&:to_s).grep(/\A[[:word:]]+\z/)

    # Each mention of a `$Name` as [name, whether it assigns, node, whether a method holds it], in the order in
    # which they run.
    def globals(node, in_method = false, found = [])
      in_method ||= %i[DEFN DEFS].include?(node.type)
      children(node).each { |child| globals(child, in_method, found) }
      if %i[GVAR GASGN].include?(node.type) && node.children.first.match?(/\A\$[[:upper:]]/)
        found << [node.children.first.to_s[1..], node.type == :GASGN, node, in_method]
      end
      found
    end

    # The nodes whose value can be that of `node`.
    def ends(node)
      return [] unless node

      parts = node.children
      case node.type
      when :SCOPE, :BLOCK, :BEGIN, :AND, :OR, :CASE, :CASE2, :CASE3 then ends(parts.last)
      when :IF, :UNLESS, :WHEN, :IN, :RESBODY then parts.last(2).flat_map { |part| ends(part) }
      when :RESCUE then [parts[2] || parts[0], parts[1]].flat_map { |part| ends(part) }
      when :ENSURE then ends(parts.first)
      else [node]
      end
    end

    # The name of the method that `node` calls, if it is a call.
    def called(node)
      case node.type
      when :FCALL, :VCALL then node.children[0]
      when :CALL, :QCALL then node.children[1]
      end
    end
  end

  # Which names lead to chance or time, through the methods and lambdas that the script defines.
  class Volatility
    CHANCE_AND_TIME = %i[rand sample shuffle shuffle! Random SecureRandom now today clock_gettime].freeze

    def initialize
      @users = Hash.new { |users, word| users[word] = [] }
    end

    def learn(tree)
      @unsteady = nil
      Names.each_node(tree) do |node|
        name = defined_name(node) or next
        words(node).each { |word| @users[word] << name }
      end
    end

    def volatile?(tree) = words(tree).any? { |word| unsteady.key?(word) }

    private

    def defined_name(node)
      first, second = node.children
      case node.type
      when :DEFN then first == :initialize ? :new : first
      when :DEFS then second
      when :LASGN, :DASGN, :DASGN_CURR, :GASGN, :CDECL
        value = node.children.last
        first if value.is_a?(Tree::Node) && (value.type == :LAMBDA || block_for?(value, %i[lambda proc]))
      end
    end

    def block_for?(node, names) = node.type == :ITER && names.include?(Names.called(node.children.first))

    def words(tree)
      found = []
      Names.each_node(tree) do |node|
        word = %i[CONST LVAR DVAR GVAR].include?(node.type) ? node.children.first : Names.called(node)
        # Only a clock's `now` counts, and `Time.new` with no arguments is one.
        receiver = node.children.first if node.type == :CALL
        is_clock = receiver&.type == :CONST && %i[Time Date DateTime].include?(receiver.children.first)
        word = :now if is_clock && word == :new && node.children.last.nil?
        word = :"own #{word}" if %i[now today].include?(word) && !is_clock
        found << word if word
      end
      found
    end

    def unsteady
      @unsteady ||= begin
        queue = CHANCE_AND_TIME.dup
        queue.each_with_object({}) do |word, seen|
          next if seen.key?(word)

          seen[word] = true
          queue.concat(@users[word].map { |name| %i[now today].include?(name) ? :"own #{name}" : name })
        end
      end
    end
  end
end
