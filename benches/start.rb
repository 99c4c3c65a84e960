# frozen_string_literal: true

# What starting costs on a generated project: cold beside `yard doc -n`, and warm beside plain Ruby.
#   ruby benches/start.rb [FILES]      (each file has 20 typed methods)
require_relative "support"

FILES = Integer(ARGV.fetch(0, 1000))
LOAD = 'Dir["lib/*.rb"].each { require "./#{_1}" }; warn File.read("/proc/self/status")[/VmHWM:\s*(\d+)/, 1]' # rubocop:disable Lint/InterpolationCheck

def source(file)
  methods = Array.new(20) do |number|
    <<~RUBY
      # Does thing #{number}.
      # @param name [String] what to call it
      # @param sizes [Array<Integer>]
      # @return [Integer, nil]
      def thing_#{file % 50}_#{number}(name, sizes = [])
        sizes.find { |size| size > name.length }
      end
    RUBY
  end
  "module Project\nclass Part#{file}\n#{methods.join("\n").gsub(/^(?=.)/, "  ")}end\nend\n"
end

Dir.mktmpdir do |dir|
  Dir.chdir(dir)
  FileUtils.mkdir("lib")
  FILES.times { File.write("lib/part_#{_1}.rb", source(_1)) }
  plain = [RbConfig.ruby, "-I#{Bench::GLUE}", "-e", LOAD]
  checked = [*plain[0, 3], "require 'steelyard'; Steelyard.start; #{LOAD}"]
  cold = Bench.best_wall_of(1, { yard: -> { Bench.quietly(RbConfig.ruby, "-ryard", "-e", "YARD::CLI::Yardoc.run('-n')") },
                                 ours: -> { Bench.quietly(*checked, exception: true) } })
  puts format("cold: %<ours>.2f s, yard doc -n %<yard>.2f s, ratio %<ratio>.2f", **cold, ratio: cold[:ours] / cold[:yard])
  warm = Bench.best_wall_of(7, { plain: -> { Bench.quietly(*plain) }, ours: -> { Bench.quietly(*checked) } })
  memory = [checked, plain].map { Integer(IO.popen(_1, err: %i[child out], &:read)) }.reduce(:-)
  puts format("warm, %<methods>d typed methods: %<time>.0f ms and %<memory>.0f MB more than plain Ruby",
              methods: FILES * 20, time: (warm[:ours] - warm[:plain]) * 1000, memory: memory / 1024.0)
end
