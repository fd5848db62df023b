# Values between their JSON and Ruby.
module Jazzyk
  # A string, so that it is equal to its text everywhere, which remembers what it was made of.
  class Term < String
    attr_reader :json

    def initialize(json)
      @json = json
      super(Values.show(json))
      freeze
    end

    def name = json["term"]
    def args = Values.arrive(json["args"])
    def inspect = to_s
    def ==(other) = super(other.is_a?(Symbol) ? other.name : other)
  end

  # A value that Jazzyk has no form for.
  class Stuck < Mistake; end

  module Values
    ESCAPES = { 9 => "\\t", 10 => "\\n", 13 => "\\r", 34 => '\\"', 39 => "\\'", 92 => "\\\\" }.freeze
    FLOATS = { "inf" => Float::INFINITY, "-inf" => -Float::INFINITY, "nan" => Float::NAN, "-nan" => -Float::NAN }.freeze
    INTEGERS = (-2**63...2**63).freeze

    module_function

    def term(name, arguments)
      unless (name.is_a?(String) || name.is_a?(Symbol)) && name.match?(/\A-?_*[a-z][\w']*\z/)
        fix = 'a name is a small letter and then letters, digits and `_`: write `term("box")` or `term("at", 1, 2)`'
        raise Mistake.new("#{name.inspect} cannot be the name of a term", fix)
      end
      Term.new({ "term" => name.to_s.dup, "args" => leave(arguments) })
    rescue Stuck => stuck
      raise Mistake.new("a term cannot hold #{stuck.message}", stuck.reply["fix"])
    end

    # As Jazzyk writes the value.
    def show(json)
      case json
      when String then %("#{json.gsub(/["\\\n]/) { |character| ESCAPES[character.ord] }}")
      when Array then "(#{json.map { |item| show(item) }.join(",")}#{"," if json.size == 1})"
      when Float then json.to_s.sub(/(?:\.0)?e\+?(-?)0*/, 'e\1')
      when Hash then show_object(json)
      else json.to_s
      end
    end

    def show_object(json)
      if (name = json["term"])
        json["args"].empty? ? name : "#{name}(#{json["args"].map { |item| show(item) }.join(",")})"
      elsif (map = json["map"])
        "{#{map.keys.sort.map { |key| "#{show(key)}:#{show(map[key])}" }.join(",")}}"
      elsif (float = json["float"])
        float.end_with?("nan") ? "NaN" : float
      else
        shown = arrive(json).bytes.map { |byte| ESCAPES[byte] || (byte.between?(32, 126) ? "%c" : "\\x%02x") % byte }
        %(b"#{shown.join}")
      end
    end

    def arrive(json)
      case json
      when Array then json.map { |item| arrive(item) }
      when String then json.dup
      when Hash
        return Term.new(json) if json.key?("term")
        return json["map"].transform_values { |item| arrive(item) } if json.key?("map")

        json.key?("float") ? FLOATS[json["float"]] : [json["bytes"]].pack("H*")
      else json
      end
    end

    def leave(value)
      json_of(value)
    rescue SystemStackError
      raise Stuck.new("a value that holds itself, or nests too deep", "give a flatter value")
    end

    def json_of(value)
      case value
      when true, false then value
      when Integer
        INTEGERS.cover?(value) ? value : raise(Stuck.new("an integer past 64 bits", "convert it with `to_f` or `to_s`"))
      # A copy that was changed is no longer the term.
      when Term then value.frozen? || value == show(value.json) ? value.json : text(value)
      when String then value.encoding == Encoding::BINARY ? { "bytes" => value.unpack1("H*") } : text(value)
      when Symbol then term(value, []).json
      when Float
        return value if value.finite?

        { "float" => "#{"-" if [value].pack("G").ord > 127}#{value.nan? ? "nan" : "inf"}" }
      when Array then value.map { |item| json_of(item) }
      when Hash then { "map" => value.to_h { |key, item| [key_of(key), json_of(item)] } }
      else
        what = nil.equal?(value) ? "`nil`" : "a value of the class `#{value.class}`"
        raise Stuck.new(what, "give a boolean, number, string, symbol, term, array or hash")
      end
    end

    def key_of(key)
      return text(key.to_s) if key.is_a?(String) || key.is_a?(Symbol)

      raise Stuck.new("a map with a key that is not a string", "use strings as keys, or give an array of pairs")
    end

    def text(string)
      text = String.new(string).encode(Encoding::UTF_8)
      text.valid_encoding? ? text : raise(EncodingError)
    rescue EncodingError
      raise Stuck.new("a string that is not valid text", "make it bytes with `.b`, or `scrub` it")
    end
  end
end
