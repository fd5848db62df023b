# A formula or a file as Ruby code, and the way back from a place in that code to its bytes.
module Jazzyk
  Tree = RubyVM::AbstractSyntaxTree

  # An error that has its cause and fix worded for the user.
  class Mistake < StandardError
    attr_reader :reply

    def initialize(cause, fix = nil, place = {})
      super(cause)
      @reply = { "cause" => cause, "fix" => fix }.merge(place)
    end
  end

  # Ruby's warnings about code that we parse or load are not for the user.
  def self.quietly
    verbose, $VERBOSE = $VERBOSE, nil
    yield
  ensure
    $VERBOSE = verbose
  end

  # Whatever is parsed or run has one line of ours before the text.
  class Text
    attr_reader :source, :origin

    def initialize(source, origin)
      @source, @origin = source, origin
      @lines = source.b.lines
      @starts = @lines.each_with_object([0]) { |line, starts| starts << starts.last + line.size }
      @insertions = []
    end

    # How code parses depends on which names are variables: `count /2` may start a pattern.
    def declaration(locals)
      known = source.scan(/[[:word:]]+/).uniq.select { |word| locals.include?(word) }
      "#{known.map { |name| "#{name} = nil; " }.join}nil"
    end

    def parse(locals)
      code = "#{declaration(locals)}\n#{source}"
      refuse_bad_syntax(code) do
        Tree.parse(code)
      rescue SyntaxError
        # The compiler says the same, with a line.
        RubyVM::InstructionSequence.compile(code)
        raise
      end
    end

    # Finds what only the compiler does, such as a `break` outside a loop.
    def compile(code)
      refuse_bad_syntax(code) { RubyVM::InstructionSequence.compile(code) }
    end

    # The source with each [offset, text] put in. Places are then read as places in that.
    def with(insertions)
      @insertions = insertions.sort_by.with_index { |(offset, _), index| [offset, index] }
      code = source.b
      @insertions.reverse_each { |offset, text| code.insert(offset, text) }
      code.force_encoding(Encoding::UTF_8)
    end

    def offset(line, column)
      index = line - 2
      return index.negative? ? 0 : @starts.last unless (0...@lines.size).cover?(index)

      found = @starts[index] + column
      @insertions.each { |at, text| found = [found - text.size, at].max if at >= @starts[index] && at < found }
      found.clamp(@starts[index], @starts[index + 1])
    end

    def range(node)
      [offset(node.first_lineno, node.first_column), offset(node.last_lineno, node.last_column)]
    end

    def place(start, stop)
      last = @last ||= source.b.rindex(/\S/) || 0
      start = [start, last].min
      { "origin" => origin, "start" => start, "end" => stop.clamp(start + 1, last + 1) }
    end

    def node_place(node) = place(*range(node))

    def line_place(line)
      index = (line - 2).clamp(0, [@lines.size - 1, 0].max)
      text = @lines[index] || ""
      place(@starts[index] + text[/\A\s*/].size, @starts[index] + (text.rindex(/\S/) || 0) + 1)
    end

    private

    def refuse_bad_syntax(code, &parse)
      Jazzyk.quietly(&parse)
    rescue SyntaxError => error
      raise syntax_mistake(code, error)
    end

    # A SyntaxError has no column, but Ripper has.
    def syntax_mistake(code, error)
      require "ripper"
      found = nil
      ripper = Class.new(Ripper) do
        define_method(:on_parse_error) { |cause| found ||= [cause, lineno, column] }
        alias_method :compile_error, :on_parse_error
      end
      Jazzyk.quietly { ripper.new(code).parse }
      cause, line, column = found
      if line
        start = offset(line, column)
        return Mistake.new(cause, nil, place(start, start + 1))
      end
      line, cause = error.message.scrub.match(/\A(?:[^\n]*?:(\d+): )?([^\n]*)/).captures
      Mistake.new(cause, nil, line ? line_place(line.to_i) : {})
    end
  end
end
