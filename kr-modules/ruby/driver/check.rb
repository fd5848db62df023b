# Checks formulas and finds their variables. It runs none of the user's code.
module Jazzyk
  MISPLACED_CHOICE = ["`one_of` works only in a query itself, not in a block or method", "call it there"].freeze

  class Checker
    # What `require "English"` adds.
    ENGLISH = %w[
      ERROR_INFO ERROR_POSITION FS FIELD_SEPARATOR OFS OUTPUT_FIELD_SEPARATOR RS INPUT_RECORD_SEPARATOR ORS
      OUTPUT_RECORD_SEPARATOR INPUT_LINE_NUMBER NR LAST_READ_LINE DEFAULT_OUTPUT DEFAULT_INPUT PID PROCESS_ID
      CHILD_STATUS LAST_MATCH_INFO ARGV MATCH PREMATCH POSTMATCH LAST_PAREN_MATCH
    ].freeze

    def initialize
      # The script's own wherever they stand.
      @declared = global_variables.to_h { |name| [name.to_s[1..], true] }
      # The script's own, unless a query binds them: Ruby cannot tell these from a slip.
      @assigned = {}
      @locals = {}
      @volatility = Volatility.new
      # Some names cannot be known, so none is reported as unbound.
      @is_partial = false
    end

    def survey(text, role, listed, is_late = false)
      tree = text.parse(@locals)
      @volatility.learn(tree)
      return if role == "query"

      ENGLISH.each { |name| @assigned[name] = true } if text.source.match?(/require\W+English\b/)
      Names.locals(tree).each { |name| @locals[name] = true }
      Names.globals(tree).each do |name, assigns|
        (role == "update" ? @assigned : @declared)[name] = true if assigns && !listed&.include?(name)
      end
    rescue Mistake, SystemStackError
      # A run goes on after an error in a late formula, so the checks must too.
      @is_partial ||= role != "query" && !is_late
    end

    def prepare(text, role, variables, has_list)
      tree = text.parse(@locals)
      is_query = role == "query"
      refuse_inner_choices(text, tree) if is_query
      found = variables_of(text, tree, is_query, variables, has_list)
      inputs, outputs = found.values_at("inputs", "outputs")
      is_volatile = is_query && @volatility.volatile?(tree)
      handle = {
        "source" => text.source, "origin" => text.origin, "inputs" => inputs.keys, "outputs" => outputs.values,
        "locals" => is_query ? [] : own_locals(tree), "volatile" => is_volatile,
        "chooses" => is_query && text.source.include?("one_of"), "once" => role == "initialize",
        "insertions" => is_query ? true_endings(text, tree, outputs) : []
      }
      head = text.declaration(@locals)
      text.compile(role == "initialize" ? "#{head}\n#{text.source}" : "#{head}; -> do\n#{text.source}\nend")
      found.transform_values(&:values).merge("volatile" => is_volatile, "handle" => handle)
    end

    private

    # Going back into a block would find what its method had gathered for the item before.
    def refuse_inner_choices(text, node, is_inner = false)
      if is_inner && node.type == :FCALL && Names.called(node) == :one_of
        raise Mistake.new(*MISPLACED_CHOICE, text.node_place(node))
      end

      Names.children(node).each { |child| refuse_inner_choices(text, child, is_inner || child.type == :SCOPE) }
    end

    # Those that the text assigns itself, and not the line that we put before it.
    def own_locals(tree)
      locals, assigned = Names.locals(tree), []
      Names.each_node(tree) do |node|
        next unless %i[LASGN DASGN DASGN_CURR].include?(node.type) && node.first_lineno > 1

        assigned << node.children.first.to_s
      end
      locals & assigned
    end

    def variables_of(text, tree, is_query, variables, has_list)
      found = { "inputs" => {}, "outputs" => {}, "warning" => {} }
      mentions = Names.globals(tree)
      assigned = mentions.select { |_, assigns| assigns }.to_h { |name, _| [name, true] }
      mentions.each do |name, assigns, node, in_method|
        status = variables[name] or next
        start, = text.range(node)
        place = text.place(start, start + name.bytesize + 1)
        if !has_list && @declared[name]
          cause = "a query cannot bind `$#{name}`, which the script declares"
          raise Mistake.new(cause, "give the variable another name", place) if assigns && is_query

          cause = "the script declares `$#{name}`, which hides the variable `#{name}` that is bound here"
          found["warning"][name] ||= Mistake.new(cause, "rename one of them", place).reply if status == "bound"
        elsif assigns
          fix = "compare with `$#{name} == …`, or assign to another name"
          raise Mistake.new("`#{name}` is already bound, and cannot be assigned to", fix, place) if status == "bound"

          found["outputs"][name] ||= place.merge("name" => name) if is_query
        elsif status == "free" && is_query && assigned[name]
          found["inputs"][name] ||= place.merge("name" => name) unless found["outputs"][name] || in_method
        elsif status == "bound" || has_list || !(@assigned[name] || @is_partial)
          found["inputs"][name] ||= place.merge("name" => name)
        end
      end
      found
    end

    # What to put into a query so that it is true where it ends by binding, whatever the value.
    def true_endings(text, tree, outputs)
      Names.ends(tree).flat_map do |node|
        next [] unless %i[GASGN MASGN].include?(node.type)

        binds = Names.globals(node).any? { |name, assigns| assigns && outputs[name] }
        binds ? text.range(node).zip(["(", "; true)"]) : []
      end
    end
  end
end
