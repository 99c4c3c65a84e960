# frozen_string_literal: true

# What checking costs a project's own test suite, with a warm cache.
#   cd PROJECT && ruby path/to/benches/suite.rb rspec -O /dev/null -r spec_helper
# The command runs as given, and again with the checker of the framework that FRAMEWORK names (default rspec).
require_relative "support"

abort "Give the command that runs the suite." if ARGV.empty?
checked = { "RUBYLIB" => [Bench::GLUE, *ENV.fetch("RUBYLIB", nil), __dir__].join(":"), "RUBYOPT" => "-rchecker" }
times = Bench.best_wall_of(Integer(ENV.fetch("ROUNDS", 7)),
                           { plain: -> { Bench.quietly(*ARGV) }, ours: -> { Bench.quietly(checked, *ARGV) } })
puts format("plain %<plain>.3f s, checked %<ours>.3f s, ratio %<ratio>.2f, %<more>.0f ms more",
            **times, ratio: times[:ours] / times[:plain], more: (times[:ours] - times[:plain]) * 1000)
