# frozen_string_literal: true

RSpec.describe "steelyard/rspec" do
  before do
    project.report_as_json.write(".rspec" => "--require steelyard/rspec\n", "lib/cart.rb" => <<~'RUBY')
      class Cart
        # @param owner [String]
        def initialize(owner = "") = @owner = owner
        # @param count [Integer]
        # @return [Integer]
        def add(count) = count.is_a?(Integer) ? note(count) : raise(ArgumentError, note(count).to_s)
        # @param value [Integer]
        def note(value) = value
        def wrapped(count)
          add(count)
        rescue ArgumentError
          raise IOError
        end
        def forgiving(count)
          add(count)
        rescue ArgumentError
          nil
        end
        def forgives_then_fails(count) = forgiving(count) || raise(IOError)
        # @param other [Cart]
        def merge(other) = nil
        # @param source [#read]
        def load(source) = nil
        # @param kind [Class<Cart>]
        def self.register(kind) = nil
        # @param id [Integer]
        # @param fresh [Boolean]
        # @return [Cart]
        def self.find(id, fresh: false) = new
      end
      class Coupon; end
    RUBY
  end

  def run_examples(body, *arguments)
    project.write("spec/cart_spec.rb" => "require 'cart'\nRSpec.describe Cart do\n#{body}end\n")
    project.rspec(*arguments).tap { expect(_1.report).not_to be_nil, _1.out + _1.err }
  end

  it "fails a green run on a violation, and names the examples" do
    result = run_examples(%(it("a") { subject.note(1) }\nit("b") { subject.note("1") }\nit("c") { 2.times { subject.note("22") } }\n))
    expect(result).to have_attributes(exit: 1, out: include("3 examples, 0 failures"), err: include("1 violation", "report.json"))
    expect(result.violation).to include(
      "kind" => "param", "method" => "Cart#note", "name" => "value", "expected" => "Integer", "actual" => "String",
      "value" => '"1"', "count" => 3, "file" => "lib/cart.rb", "line" => 8,
      "callers" => %w[spec/cart_spec.rb:4 spec/cart_spec.rb:5], "tests" => %w[./spec/cart_spec.rb:4 ./spec/cart_spec.rb:5]
    )
    expect(result.report["coverage"]).to eq("typed" => 7, "called" => 2)
  end

  it "keeps the status of a clean run, and of a failing one" do
    expect(run_examples(%(it { subject.add(1) }\n)).exit).to eq(0)
    expect(run_examples(%(it { subject.note("1"); fail }\n), "--failure-exit-code", "7").exit).to eq(7)
  end

  it "writes its text to stderr" do
    File.delete(project.path(".steelyard.yml"))
    result = project.write("spec/a_spec.rb" => "require 'cart'\nRSpec.describe(Cart) { it { subject.note(nil) } }\n").rspec
    expect(result.err).to include("Cart#note was given nil for `value`", "= test: ./spec/a_spec.rb:2")
    expect(result.out).not_to include("steelyard")
  end

  it "ends with status 2 when there is nothing to check" do
    result = project.write("lib/cart.rb" => "class Cart; end\n", "spec/a_spec.rb" => "RSpec.describe(1) { it { } }\n").rspec
    expect(result).to have_attributes(exit: 2, err: include("found no signatures", "@param"))
    expect(project.write("spec/b_spec.rb" => "RSpec.describe(2) { it { forall('Integer') { true } } }\n").rspec.exit).to eq(0)
  end

  describe "a negative test" do
    it "is only noted when the exception reaches the test" do
      result = run_examples(<<~'RUBY')
        let(:lazy) { subject.add(1.5) }
        it { expect { subject.add("1") }.to raise_error(ArgumentError) }
        it { expect { subject.wrapped(:one) }.to raise_error(IOError) }
        it { subject.add(nil) rescue nil }
        it { expect { lazy }.to raise_error(ArgumentError) }
        it { 50.times { |n| expect { subject.add([n]) }.to raise_error(ArgumentError) } }
      RUBY
      expect(result).to have_attributes(exit: 0, findings: [])
      notes = result.report["notes"].select { _1["method"] == "Cart#add" }.to_h { _1.values_at("actual", "count") }
      expect(notes).to eq("String" => 1, "Symbol" => 1, "NilClass" => 1, "Float" => 1, "Array" => 50)
    end

    it "counts when the project rescued the exception, or the test failed" do
      result = run_examples(<<~'RUBY')
        it { subject.forgiving("1") }
        it { expect { subject.forgives_then_fails(:one) }.to raise_error(IOError) }
        it { subject.add(1.5) }
      RUBY
      expect(result.report["violations"].select { _1["method"] == "Cart#add" }.map { _1["actual"] }).to match_array(%w[String Symbol Float])
    end
  end

  it "takes a double for what it doubles, and sends it nothing" do
    result = run_examples(<<~'RUBY')
      it { subject.merge(double); subject.merge(spy); subject.load(double) }
      it { subject.merge(instance_double(Cart)); subject.merge(instance_double("Cart")); subject.merge(instance_double("Unborn")) }
      it { subject.merge(object_double(Cart.new)); subject.load(instance_double(File)); Cart.register(class_double(Cart)) }
      it { text = +"a"; expect(text).not_to receive(:is_a?); subject.merge(text) }
      it { subject.merge(instance_double(Coupon)); subject.load(instance_double(Coupon)); Cart.register(class_double(Coupon)) }
    RUBY
    expect(result.out).to include("5 examples, 0 failures")
    expect(result.findings).to eq(["param Cart#merge other", "param Cart#load source", "param Cart.register kind"])
    expect(result.report["violations"].flat_map { _1["tests"] }.uniq).to eq(["./spec/cart_spec.rb:7"])
  end

  describe "a stub" do
    {
      "a partial double" => 'allow(subject).to receive(:add).and_return("1")',
      "an expectation with a block" => 'expect(subject).to receive(:add) { "1" }',
      "receive_messages" => 'allow(subject).to receive_messages(add: "1")',
      "any_instance" => 'allow_any_instance_of(Cart).to receive(:add).and_return("1")',
      "an expectation of any instance" => 'expect_any_instance_of(Cart).to receive(:add).and_return("1")',
      "a wrapped original" => "allow(subject).to receive(:add).and_wrap_original { |original, n| original.call(n).to_s }",
      "an instance double" => '@cart = instance_double(Cart, add: "1")',
      "an instance double by name" => 'allow(@cart = instance_double("Cart")).to receive(:add).and_return("1")'
    }.each do |kind, stub|
      it "from #{kind} is held to the real tags, at the line that made it" do
        result = run_examples("before { #{stub} }\nit { expect((@cart || subject).add(1)).to eq('1') }\n")
        expect(result.out).to include("1 example, 0 failures")
        expect(result.findings).to eq(["stub Cart#add"])
        expect(result.violation).to include("file" => "spec/cart_spec.rb", "line" => 3, "actual" => "String")
      end
    end

    it "has its arguments checked, keywords and constructors included" do
      result = run_examples(<<~'RUBY')
        it { allow(Cart).to receive(:find).with(1, fresh: 1).and_return(instance_double(Cart)); Cart.find(1, fresh: 1) }
        it { class_double(Cart, find: double).find("1") }
        it { allow(Cart).to receive(:new); Cart.new(:owner) }
        it { instance_spy(Cart).note("1") }
        it { allow(subject).to receive(:add).and_raise(IOError); expect { subject.add("1") }.to raise_error(IOError) }
      RUBY
      expect(result.out).to include("5 examples, 0 failures")
      expect(result.findings).to eq(["stub Cart.find fresh", "stub Cart.find id", "stub Cart#initialize owner", "stub Cart#note value"])
      expect(result.findings("notes")).to eq(["stub Cart#add count"])
    end

    it "makes no claim if it was given no answer, calls the original, or has no real method" do
      result = run_examples(<<~'RUBY')
        it { expect(subject).to receive(:add); subject.add(1) }
        it { allow(subject).to receive(:note).and_call_original; subject.note("1") }
        it { double(add: "1").add(1) }
      RUBY
      expect(result.findings).to eq(["param Cart#note value"])
    end
  end

  it "catches the lying stub of the example" do
    example = Project.new.copy("examples/lying_stub")
    expect(example.rspec).to have_attributes(exit: 1, out: include("0 failures"), err: include("a stub of Rates#cents_per answered a String"))
  ensure
    example.remove
  end
end
