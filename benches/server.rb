# frozen_string_literal: true

# The throughput that a YJIT server keeps when checked, with hooks left on and with `unhook_after`.
#   ruby benches/server.rb      (Ruby 3.3 or later)
require_relative "support"

APPLICATION = <<~'RUBY'
  class Basket
    # @param prices [Array<Integer>]
    def initialize(prices) = @prices = prices
    # @param cents [Integer]
    # @param rate [Float]
    # @return [Integer]
    def taxed(cents, rate) = (cents * (1 + rate)).round
    # @return [Integer]
    def total = @prices.sum { taxed(_1, 0.2) }
    # @param cents [Integer]
    # @return [String]
    def money(cents) = "#{cents / 100}.#{(cents % 100).to_s.rjust(2, "0")}"
    # @return [String]
    def page = "<ul>#{@prices.map { "<li>#{money(_1)}</li>" }.join}</ul>#{money(total)}"
    # @return [Boolean]
    def empty? = @prices.empty?
  end
RUBY
SERVER = <<~'RUBY'
  require "socket"
  require "./lib/basket"
  client, server = UNIXSocket.pair
  Thread.new { loop { server.puts Basket.new(server.gets.split.map(&:to_i)).page } }
  request = (1..50).map { _1 * 37 }.join(" ")
  clock = -> { Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) }
  round = -> { clock.call.then { |start| 2000.times { client.puts(request) || client.gets }; 2000 / (clock.call - start) } }
  5.times { round.call }
  puts Array.new(10) { round.call }.max
RUBY
MODES = { "plain" => "", "checked" => "Steelyard.start;", "unhook_after: 1000" => "Steelyard.start(unhook_after: 1000);" }.freeze

abort "This Ruby has no YJIT." unless defined?(RubyVM::YJIT)
Dir.mktmpdir do |dir|
  FileUtils.mkdir("#{dir}/lib")
  File.write("#{dir}/lib/basket.rb", APPLICATION)
  serve = ->(start) { Float(IO.popen([RbConfig.ruby, "--yjit", "-I#{Bench::GLUE}", "-rsteelyard", "-e", start + SERVER], chdir: dir, &:read)) }
  rates = Array.new(3) { MODES.values.map(&serve) }.transpose.map(&:max)
  puts RUBY_DESCRIPTION
  MODES.keys.zip(rates) { |mode, rate| puts format("%<mode>-20s %<rate>8.0f requests/s %<share>5.0f%%", mode:, rate:, share: 100 * rate / rates[0]) }
end
