# The script's variables, for people to read.
module Jazzyk
  module Show
    LONGEST = 10_000

    module_function

    # By name. `texts` has the file and the formulas that have run, by path: a library's names are not theirs.
    def variables(state, built_in, texts)
      top = state.binding
      found = state.locals.keys.to_h { |name| [name, top.local_variable_get(name)] }
      top.receiver.instance_variables.each { |name| found[name.to_s] = top.receiver.instance_variable_get(name) }
      written = texts.values.flat_map { |text| text.source.scan(/\$[[:word:]]+/) }
      # A Jazzyk variable is nil between calls, and `$1` is a part of the last match.
      globals = ((Kernel.global_variables - built_in).map(&:to_s) & written).grep_v(/\A\$\d/)
      found.merge!(globals.to_h { |name| [name, Kernel.eval(name)] }.compact)
      (Object.constants - built_in).each do |name|
        next if Object.autoload?(name) || !texts.key?(Object.const_source_location(name)&.first)

        value = Object.const_get(name)
        found[name.to_s] = value unless Module === value
      end
      found
    end

    # They take about `room` bytes of JSON at most, since a reply that is too long would end the process.
    def lines(variables, room)
      variables.keys.sort.each_with_object([]) do |name, found|
        line = "#{name} = #{brief(variables[name])}"
        room -= line.bytesize + 4
        return found << "… and #{variables.size - found.size} more" if room.negative?

        found << line
      end
    end

    # As `inspect`, but on one line and with no addresses.
    def brief(value)
      text = value.inspect.to_s.dup.force_encoding(Encoding::UTF_8).scrub
      text = text.gsub(/(#<[[:word:]:]+):0x\h+/, '\1').gsub(/\R/, " ") unless String === value
      text.size > LONGEST ? "#{text[0, LONGEST]}…" : text
    rescue StandardError, SystemStackError => error
      "#<a value whose inspect raises #{error.class}>"
    end
  end
end
