# frozen_string_literal: true

# What starting costs on a generated project: cold beside `yard doc -n`, and warm beside plain Ruby.
#   ruby benches/start.rb [FILES]      (each file has 20 typed methods)
require_relative "support"

FILES = Integer(ARGV.fetch(0, 1000))
RUBY = [RbConfig.ruby, "-I#{Bench::GLUE}", "-e"].freeze
START = "require 'steelyard'; Steelyard.start"
LOAD = 'Dir["lib/*.rb"].each { require "./#{_1}" }' # rubocop:disable Lint/InterpolationCheck
PEAK = 'print File.read("/proc/self/status")[/VmHWM:\s*(\d+)/, 1]'

Bench.in_project(FILES) do
  cold = Bench.best_wall_of(1, { yard: -> { Bench.quietly(RbConfig.ruby, "-ryard", "-e", "YARD::CLI::Yardoc.run('-n')") },
                                 ours: -> { Bench.quietly(*RUBY, START, exception: true) } })
  puts format("cold: %<ours>.2f s, yard doc -n %<yard>.2f s, ratio %<ratio>.2f", **cold, ratio: cold[:ours] / cold[:yard])
  { "before any is loaded" => PEAK, "with all loaded" => "#{LOAD}; #{PEAK}" }.each do |moment, program|
    commands = { plain: [*RUBY, program], ours: [*RUBY, "#{START}; #{program}"] }
    warm = Bench.best_wall_of(7, commands.transform_values { |command| -> { Bench.quietly(*command) } })
    peak = commands.transform_values { Integer(IO.popen(_1, &:read)) }
    puts format("warm, %<methods>d typed methods, %<moment>s: %<time>.0f ms and %<memory>.0f MB more than plain Ruby",
                methods: FILES * 20, moment:, time: (warm[:ours] - warm[:plain]) * 1000,
                memory: (peak[:ours] - peak[:plain]) / 1024.0)
  end
end
