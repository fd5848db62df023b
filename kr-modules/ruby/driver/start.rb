# Jazzyk's ruby module.
require "json"
# The calls move to a descriptor that neither the script nor its children know.
->(calls) do
  $stdin.reopen(File::NULL)
  JSON.parse(calls.gets).each { |name, source| eval(source, TOPLEVEL_BINDING.dup, "<jazzyk #{name}>") }
  Jazzyk.serve(calls)
end.call(IO.new($stdin.dup.tap { |copy| copy.autoclose = false }.fileno, "r+:UTF-8"))
