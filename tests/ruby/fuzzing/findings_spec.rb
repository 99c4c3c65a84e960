# frozen_string_literal: true

RSpec.describe "What fuzzing counts as a finding" do
  include Fuzzing

  it "reports the errors that Ruby raises, and takes any other for a refusal" do
    result = fuzz(<<~RUBY)
      module App
        # @param text [String]
        def self.on_nil(text) = text[0].upcase
        # @param count [Integer]
        def self.coerce(count) = "a" + count
        # @param count [Integer]
        def self.divide(count) = 1 / count
        # @param text [String]
        def self.frozen(text) = text.freeze << "a"
        # @param count [Integer]
        def self.recurse(count)
          count.zero? ? 0 : 1 + recurse(count - 1)
        end
        # @param flag [Boolean]
        def self.unmatched(flag) = (flag => true)
        # @param count [Integer]
        def self.arity(count) = divide(count, count)
        # @param count [Integer]
        def self.deliberate(count) = count.odd? ? raise(TypeError) : Kernel.fail(NoMethodError, "no", cause: nil)
        # @param text [String]
        def self.refused(text) = Integer(text)
        # @param count [Integer]
        # @raise [ZeroDivisionError]
        def self.listed(count) = 1 / count
        # @param flag [Boolean]
        def self.leaves(flag) = flag ? exit : throw(:up)
      end
    RUBY
    expect(calls(result).values).to contain_exactly(
      'App.on_nil("")', "App.coerce(0)", "App.divide(0)", 'App.frozen("")', "App.recurse(-1)",
      "App.unmatched(false)", "App.arity(0)"
    )
    expect(result.findings).to all(start_with("exception"))
    expect(result.exit).to eq(1)
  end

  it "checks results, yields and the calls that the method makes, but not its own guesses" do
    result = fuzz(<<~RUBY)
      module App
        # @param count [Integer]
        # @return [String]
        def self.result(count) = count > 3 ? count : "few"
        # @yieldparam text [String]
        def self.yields = yield(1)
        # @param count [Integer]
        def self.passes(count) = helper(count.negative? ? count : "fine")
        # @param text [String]
        private_class_method def self.helper(text) = text.to_s
        class Point
          # @param other [Point]
          def ==(other) = other.is_a?(Point)
        end
      end
    RUBY
    expect(calls(result)).to match("return App.result" => "App.result(4)", "param App.helper" => "App.passes(-1)",
                                   "yieldparam App.yields" => start_with("App.yields { |x|"))
  end

  it "shrinks a hang, a segmentation fault and an exit!, and goes on after each" do
    result = fuzz(<<~RUBY, cases: 100)
      module App
        # @param step [Integer]
        def self.climb(step)
          height = 0
          height += step.abs until height > 9
        end
        # @param text [String]
        def self.fault(text) = text.size > 2 && Process.kill(:SEGV, Process.pid) && sleep
        # @param count [Integer]
        # @return [Integer]
        def self.quit(count) = count > 40 ? exit!(3) : 1 / count
        # @param count [Integer]
        def self.only_slow(count)
          count.abs.times do
            count.abs.times { _1.to_s }
          end
        end
      end
    RUBY
    expect(calls(result)).to eq("timeout App.climb" => "App.climb(0)", "crash App.fault" => 'App.fault("aaa")',
                                "crash App.quit" => "App.quit(41)", "exception App.quit" => "App.quit(0)")
    warned = result.report["violations"].select { _1.dig("fuzz", "warning") }
    expect(warned.map { _1["kind"] }).to eq(%w[crash crash timeout])
  end

  it "makes one finding of one bug, names the others that reach it, and puts the likeliest first" do
    result = fuzz(<<~RUBY)
      module App
        # @param list [Array<Integer>]
        # @return [Integer]
        def self.first(list) = list.first
        # @param list [Array<Integer>]
        # @return [Integer]
        def self.head(list) = first(list)
        # @param list [Array<Integer>]
        def self.next(list) = first(list) + 1
        # @param list [Array<Integer>]
        def self.report(list) = mean(list).to_s
        # @param list [Array<Integer>]
        def self.mean(list) = list.sum / list.size
      end
    RUBY
    expect(result.report["violations"].map { [_1["method"], _1.dig("fuzz", "also")] })
      .to eq([["App.mean", ["App.report"]], ["App.first", ["App.head", "App.next"]]])
  end

  it "reports only what recurs in a fresh process" do
    result = fuzz(<<~RUBY)
      module App
        @calls = 0
        # @return [Integer]
        def self.wears_out = (@calls += 1) > 20 ? nil : 1
        # @param scale [Integer]
        def self.configure(scale) = @scale = scale
        # @return [Integer]
        def self.scaled = 10 / (@scale || 1)
      end
    RUBY
    expect([result.findings, result.exit]).to eq([[], 0])
  end

  context "with failures that are in doubt" do
    let(:source) { <<~RUBY }
      module App
        # @param text [String]
        def self.untagged(text, style) = text + style.upcase
        # @param list [Array]
        def self.bare(list) = list.each(&:upcase)
        # @param source [#fetch]
        def self.duck(source) = source.is_a?(Enumerable) || source.fetch.upcase
        # @param count [Integer]
        # @return [Integer]
        def self.huge(count) = count.bit_length > 20 ? nil : 1
        class Length
          attr_writer :unit
          # @param by [Integer]
          def /(by) = 1 / by
          # @return [Integer]
          def width = @unit.size
          # @abstract
          # @return [Integer]
          def area = nil
          # @return [Boolean]
          def ==(other) = other.unit == 1
          def unit = 1
        end
      end
    RUBY

    it "notes each with its reason, but holds == to any argument" do
      result = fuzz(source)
      expect(calls(result)).to eq("exception App::Length#==" => "App::Length.new == nil")
      expect(doubts(result)).to match(
        "App.untagged" => /`style` of App.untagged, which has no @param tag/, "App.bare" => /contents of a bare Array/,
        "App.duck" => /answer of #fetch/, "App.huge" => /65,536/, "App::Length#/" => /division/,
        "App::Length#width" => /`@unit`/, "App::Length#area" => /abstract/
      )
    end

    it "shows them as findings under --strict" do
      expect(fuzz(source, "--strict", "App.huge")).to have_attributes(findings: ["return App.huge"], exit: 1)
    end
  end

  it "emits examples that fail for an attribute read on the way, and for a result that its caller then changes" do
    source = <<~RUBY
      class Paint
        def initialize = @name = nil
        def shades = [parts.map!(&:round), name]
        # @return [Array]
        def self.sample = new.shades

        private

        # @return [String]
        attr_reader :name
        # @return [Array<Integer>]
        def parts = [0.5]
      end
    RUBY
    expect(fuzz(source, "--emit-spec", "spec").findings).to contain_exactly("return Paint#name", "return Paint#parts")
    expect(project.rspec.out).to include("2 examples, 2 failures")
    project.write("lib/app.rb" => source.sub("@name = nil", '@name = "a"').sub("0.5", "1"))
    expect(project.rspec.out).to include("2 examples, 0 failures")
  end
end
