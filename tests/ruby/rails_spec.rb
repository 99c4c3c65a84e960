# frozen_string_literal: true

require "net/http"
require "timeout"

RSpec.describe "a Rails application", if: ENV.key?("STEELYARD_TEST_RAILS") do
  before { project.copy("tests/ruby/fixtures/shop") }

  it "is checked beside SimpleCov and the debugger, from Bootsnap's cache too, and in forked workers" do
    project.report_as_json
    # Bootsnap leaves its compile cache alone while Coverage runs. The second run fills it, and the third reads it.
    [{ "COVERAGE" => "1" }, {}, { "WORKERS" => "2" }].each do |env|
      result = project.ruby("test/order_test.rb", env: { "RAILS_ENV" => "test", **env })
      expect(result.out).to include("3 runs", "0 failures, 0 errors"), result.out + result.err
      expect(result).to have_attributes(exit: 1, warnings: [])
      expect(result.findings).to contain_exactly("param Priced::ClassMethods#costing cents", "option Order#amend cents", "return Order#note")
    end
    expect(Dir[project.path("tmp/cache/**/compile-cache*/*/*")]).not_to be_empty
    files = JSON.parse(project.read("coverage/.resultset.json")).values.first.fetch("coverage")
    expect(files.dig(project.path("app/services/billing.rb"), "lines").compact).to match([be_positive, be_positive])
  end

  describe "under Puma" do
    def serve(*options)
      log = project.path("puma.log")
      command = [RbConfig.ruby, "-I#{ROOT}/ruby", Gem.bin_path("puma", "puma"), "-b", "tcp://127.0.0.1:0", *options]
      server = Process.detach(spawn(*command, chdir: project.root, %i[out err] => log))
      Timeout.timeout(120) { (raise File.read(log) if server.join(0.1)) until File.read(log).scan(/Worker \d.*booted/).size == 2 }
      yield Integer(File.read(log)[/127.0.0.1:(\d+)/, 1]), -> { File.read(log).lines.grep(/steelyard:/) }
    ensure
      Process.kill(:TERM, server.pid) if server.alive?
      server.join
    end

    def get(port, query) = Net::HTTP.new("127.0.0.1", port, nil).get("/quote?#{query}").body

    it "logs a violation once for all threads and workers, and follows a reload" do
      project.write("app/services/billing.rb" => project.read("app/services/billing.rb").sub(", Refund", ""))
      serve("--workers", "2", "--threads", "4:4", "--preload") do |port, log|
        expect(Array.new(8) { Thread.new { Array.new(3) { get(port, "quantity=2") } } }.flat_map(&:value)).to all(eq("200"))
        expect(log.call).to match([/Billing.quote was given a String for `quantity`/])

        project.write("app/services/billing.rb" => project.read("app/services/billing.rb").sub("[Quote]", "[Integer]"))
        expect(Array.new(4) { get(port, "quantity=3") }).to all(eq("300"))
        expect(log.call.drop(1)).to match([/Billing.quote returned a Billing::Quote/])
      end
    end
  end
end
