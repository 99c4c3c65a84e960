# frozen_string_literal: true

require "shellwords"

RSpec.describe "The manual on adopting, CI and reports" do
  def snippets(page, language) = File.read(File.join(ROOT, "docs", page), encoding: "UTF-8").scan(/^```#{language}\n(.*?)^```/m).flatten

  # The exit status of each line of the page's commands.
  def statuses(page, only: //)
    env = { "PATH" => "#{project.path("bin")}:#{ENV.fetch("PATH")}", "RUBYLIB" => File.join(ROOT, "ruby") }
    snippets(page, "sh").flat_map(&:lines).grep(only).map { project.run("sh", "-c", _1, env:).exit }
  end

  before do
    rspec = [RbConfig.ruby, *Project::RSPEC].shelljoin
    { "steelyard" => Project::STEELYARD.shelljoin, "rspec" => rspec, "rake" => rspec, "bundle" => "shift;" }.each do |name, command|
      File.chmod(0o755, project.write("bin/#{name}" => "#!/bin/sh\n#{command} \"$@\"\n").path("bin/#{name}"))
    end
    project.write("lib/cart.rb" => <<~RUBY, "spec/cart_spec.rb" => <<~SPEC)
      module Shop
        class Cart
          # @param count [Integer]
          def add(count) = count

          # @return [String]
          def note = nil

          def size = 1
        end
      end
    RUBY
      require "cart"
      RSpec.describe("a cart") { it("adds") { Shop::Cart.new.then { [_1.add("1"), _1.note, _1.size] } } }
    SPEC
  end

  it "leads from findings to a clean project, with the baseline that it shows" do
    expect(statuses("adopting.md")).to eq [0, 1, 0, 0, 0, 0, 0]
    expect(project.read("lib/cart.rb")).to include("@return [String, nil]", "# @return [Integer]\n    def size")
    expect(project.read(".steelyard-baseline.yml")).to end_with(snippets("adopting.md", "yaml").fetch(0))
  end

  it "checks, fixes and fuzzes as the README does once the gem is in the bundle" do
    expect(statuses("../README.md", only: /\A(echo|bundle exec) /)).to eq [0, 1, 0, 1]
  end

  it "checks a command, and renders its report" do
    expect(statuses("ci.md") + statuses("reports.md")).to eq [1, 1, 1, 1]
    expect(%w[steelyard.sarif steelyard.html].map { project.read(_1) }).to all(include("Shop::Cart#add"))
  end
end
