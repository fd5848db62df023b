# Answers the host's calls, and runs formulas.
module Jazzyk
  UNSET = Object.new.tap { |unset| def unset.inspect = "a variable that has no value yet" }.freeze

  # The top level that all formulas share.
  class State
    attr_reader :binding, :locals

    def initialize
      @binding = TOPLEVEL_BINDING.dup
      @locals = {}
    end

    def run(code, path) = @binding.eval(code, path, 1)

    def declare(names)
      names = names.reject { |name| locals[name] }
      run(names.map { |name| "#{name} = nil\n" }.join, "<jazzyk>") unless names.empty?
      names.each { |name| locals[name] = true }
    end
  end

  class Formula
    attr_reader :text, :path, :outputs

    def initialize(handle, state, folder)
      @handle, @state, @outputs = handle, state, handle["outputs"]
      @text = Text.new(handle["source"], handle["origin"])
      @path = File.join(folder, "(formula #{text.origin})")
      @code = text.with(handle["insertions"])
      globals = (handle["inputs"] + outputs.map { |output| output["name"] }).map { |name| "$#{name}" }
      @read = Kernel.eval("-> { [#{globals.join(", ")}] }")
      assignments = globals.each_with_index.map { |name, index| "#{name} = values[#{index}]" }
      @write = Kernel.eval("->(values) { #{assignments.join("; ")} }")
      @unset = [UNSET] * outputs.size
    end

    def volatile? = @handle["volatile"]
    def variables = @read.call

    def variables=(values)
      @write.call(values)
    end

    def with_inputs(inputs)
      before = variables
      self.variables = inputs.map { |_, json| Values.arrive(json) } + @unset
      yield
    ensure
      self.variables = before
    end

    def run
      # Code sees only the variables that there were when it was compiled.
      unless @locals_seen == @state.locals.size
        @state.declare(@handle["locals"])
        return @state.run("\n#{@code}", path) if @handle["once"]

        @lambda = @state.run("-> do #{"::Jazzyk.search.enter(binding)" if @handle["chooses"]}\n#{@code}\nend", path)
        @locals_seen = @state.locals.size
      end
      @lambda.call
    end

    def answer
      outputs.zip(variables.last(outputs.size)).map do |output, value|
        name = output["name"]
        if UNSET.equal?(value)
          fix = "assign `$#{name}` on every path, or let the other paths end in `false`"
          raise Mistake.new("the query is true, but it skipped its assignment to `#{name}`", fix, output)
        end
        Values.leave(value)
      rescue Stuck => stuck
        cause = "`#{name}` cannot leave the script, because it holds #{stuck.message}"
        raise Mistake.new(cause, stuck.reply["fix"], output)
      end
    end
  end

  # The answers of one query. `one_of` keeps a continuation, and comes back to it for each item.
  class Search
    def initialize(formula, state, most_answers)
      @formula, @state, @most_answers = formula, state, most_answers
      @choices = []
      @answers = []
    end

    def answers
      value = Kernel.catch(self) { @formula.run }
      if value && !(Numeric === value && value.zero?)
        @answers << @formula.answer
        return @answers if @formula.outputs.empty?
      end
      if @answers.size > @most_answers
        cause = "this query has more than the #{@most_answers} answers that fit into a reply"
        raise Mistake.new(cause, "narrow it, or raise the setting `max_line`", { "origin" => nil })
      end
      @choices.last&.call
      @answers
    end

    def enter(binding)
      @binding = binding
    end

    def one_of(items, frame)
      raise Mistake.new(*MISPLACED_CHOICE) unless frame.path == @formula.path
      raise Mistake.new("`one_of` takes an array or a range, not a #{items.class}") unless items.is_a?(Enumerable)

      Jazzyk.quietly { require "continuation" } unless defined?(Continuation)
      is_counted = items.is_a?(Range) && items.begin.is_a?(Integer)
      items = items.to_a.dup unless is_counted
      names = @binding.local_variables.reject { |name| @state.locals[name.name] }
      locals, variables, index = names.map { |name| @binding.local_variable_get(name) }, @formula.variables, -1
      callcc { |again| @choices << again }
      index += 1
      unless is_counted ? items.cover?(items.begin + index) : index < items.size
        @choices.pop
        Kernel.throw(self, false)
      end
      names.zip(locals) { |name, value| @binding.local_variable_set(name, value) }
      @formula.variables = variables
      is_counted ? items.begin + index : items[index]
    end
  end

  # Takes the calls that it has a method for.
  class Script
    CALLS = {
      "initialize" => :start, "inspect" => :show, **%w[configure survey prepare update query].to_h { |it| [it, it] }
    }.freeze

    def initialize
      @checker, @state = Checker.new, State.new
      @formulas, @texts = {}, {}
    end

    def configure(call)
      # More could not fit into a reply.
      @most_answers = call["settings"]["max_line"] / 4
      @folders = [call["directory"]]
      file = call["files"]["file"] or return
      @file, @path = Text.new(file["text"], file["origin"]), file["path"]
      @folders.unshift(File.dirname(@path))
      @file_locals = Names.locals(@file.parse({}))
      @file.compile("\n#{@file.source}")
      @checker.survey(@file, "initialize", nil)
      nil
    end

    def survey(call)
      call["formulas"].each { |it| @checker.survey(Text.new(it["formula"], nil), *it.values_at("role", "listed", "late")) }
      nil
    end

    def prepare(call)
      @checker.prepare(Text.new(call["formula"], call["origin"]), call["role"], call["variables"], !call["listed"].nil?)
    end

    def start(call)
      $LOAD_PATH.unshift(*@folders.uniq)
      $stdout.sync = true
      # It lets a backtrace lead to a column.
      RubyVM.keep_script_lines = true if RubyVM.respond_to?(:keep_script_lines=)
      Kernel.srand(call["chance"])
      @built_in = Kernel.global_variables + Object.constants
      return unless @file

      @texts[@path] = @file
      @state.declare(@file_locals)
      @state.run(@file.source, @path)
      nil
    end

    def update(call)
      # Ruby cannot save its generator, so after a query has seeded it, it is seeded again.
      Kernel.srand(call["chance"]) if @is_seeded_for_query
      @is_seeded_for_query = false
      formula = formula(call)
      formula.with_inputs(call["inputs"]) { formula.run }
      nil
    end

    def query(call)
      formula = formula(call)
      @is_seeded_for_query = Kernel.srand(call["chance"]) if formula.volatile?
      search = Jazzyk.search = Search.new(formula, @state, @most_answers)
      { "answers" => formula.with_inputs(call["inputs"]) { search.answers } }
    ensure
      Jazzyk.search = nil
    end

    def show(_call) = { "lines" => Show.lines(Show.variables(@state, @built_in, @texts), @most_answers) }

    # Places the error at the innermost frame that is the agent's.
    def explain(error)
      frames = error.backtrace_locations || []
      inner = frames.take_while { |frame| !@texts[frame.path] }
      place = frames[inner.size] ? place_of(frames[inner.size]) : {}
      return error.reply.key?("origin") ? error.reply : error.reply.merge(place) if error.is_a?(Mistake)
      if error.is_a?(SystemExit)
        return Mistake.new("the script tried to exit", "end the run with Jazzyk's `exit`", place).reply
      end

      beside = inner.find { |frame| frame.path&.start_with?(*@folders) }
      # Ruby 3.1 adds an excerpt of its own to the message.
      cause = error.respond_to?(:original_message) ? error.original_message : error.message
      cause = "#{error.class}: #{cause.to_s.dup.force_encoding(Encoding::UTF_8).scrub}"
      cause += " (in #{File.basename(beside.path)}, line #{beside.lineno})" if beside
      Mistake.new(cause, nil, place).reply
    end

    private

    def formula(call)
      @formulas[call["id"]] ||= Formula.new(call["handle"], @state, @folders.last).tap do |formula|
        @texts[formula.path] = formula.text
      end
    end

    def place_of(frame)
      text = @texts[frame.path]
      # The file runs with no line of ours, so that its own line numbers are right.
      missing = text.equal?(@file) ? 1 : 0
      node = node_at(frame) or return text.line_place(frame.lineno + missing)
      start = text.offset(node.first_lineno + missing, node.first_column)
      text.place(start, text.offset(node.last_lineno + missing, node.last_column))
    end

    # Ruby 3.0 knows only the line.
    def node_at(frame)
      node = Jazzyk.quietly { Tree.of(frame, keep_script_lines: true) }
      node if node && frame.lineno.between?(node.first_lineno, node.last_lineno)
    rescue StandardError, ScriptError
      nil
    end
  end

  class << self
    # That of the query under way.
    attr_accessor :search

    def serve(calls)
      script, process, is_running = Script.new, Process.pid, false
      calls.sync = calls.close_on_exec = true
      trap("INT") { raise Interrupt if is_running.tap { is_running = false } }
      while (line = calls.gets("\n"))
        begin
          is_running = true
          call = JSON.parse(line, max_nesting: false)
          handler = Script::CALLS[call["call"]]
          reply = handler && script.public_send(handler, call)
          text = reply ? JSON.generate(reply, max_nesting: false) : "{}"
          is_running = false
        rescue Exception => error
          is_running = false
          text = JSON.generate({ "error" => script.explain(error) })
        end
        # A child that the script forked must not reply too.
        exit!(0) unless Process.pid == process
        calls.write("#{text}\n")
      end
    end
  end
end

module Kernel
  private

  def term(name, *arguments) = Jazzyk::Values.term(name, arguments)

  def one_of(items)
    search = Jazzyk.search or raise Jazzyk::Mistake.new(*Jazzyk::MISPLACED_CHOICE)
    search.one_of(items, caller_locations(1, 1).first)
  end
end
