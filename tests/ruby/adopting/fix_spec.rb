# frozen_string_literal: true

RSpec.describe "steelyard fix" do
  def observe(source, calls, *options, script: "main.rb")
    project.write("lib/shop.rb" => source, script => "require './lib/shop'\n#{calls}")
    project.json("run", *options, script).tap { FileUtils.mv(project.path("report.json"), project.path("seen.json")) }
  end

  def fix(*options) = project.steelyard("fix", *options, "seen.json")
  def lists = project.read("lib/shop.rb").scan(/@(?:param|return|option|yieldparam) [^\[]*\[(.*)\]/).flatten

  let(:finder) { "# @param id [Integer]\n# @return [String] the name\ndef find(id) = (\"a\" if id == 1)\n" }

  it "prints a patch, and writes only with --write" do
    observe(finder, "find(1); find(2)")
    expect(fix.out).to include("--- a/lib/shop.rb", "-# @return [String] the", "+# @return [String, nil] the")
    expect(project.read("lib/shop.rb")).to eq finder
    expect(project.steelyard("fix", "--write").exit).to eq 0
    expect(lists).to eq ["Integer", "String, nil"]
    expect(fix("--write")).to have_attributes(exit: 0, out: "", err: include("nothing to change"))
  end

  it "writes the narrowest sensible type, after which the run is clean" do
    observe(<<~RUBY, <<~CALLS)
      module Shop
        class Item; end
        class Book < Item; end
        class Pen < Item; end
        class Cup < Item; end
        # @return [Book]
        def self.item(at) = [Book, Pen, Cup][at].new
        # @return [true]
        def self.open?(hour) = hour < 18
        # @return [Array<String>]
        def self.keys = %i[a b]
        # @return [String]
        def self.size = 1
        # @param list [<String>]
        # @param counts [Hash<Symbol, Integer>]
        # @param words [String]
        def self.add(list, counts, *words) = nil
        # @return [String|Symbol]
        # @yieldparam amount [Fixnum]
        def self.each = [1.5, 1r].each { yield _1 }
      end
    RUBY
      3.times { Shop.item(_1) }; [9, 20].each { Shop.open?(_1) }; Shop.keys; Shop.size; Shop.each { |amount| amount }
      [["a", 1, :b], [nil]].each { Shop.add(_1, { a: 1, b: nil }, "a", :b) }
    CALLS
    fix("--write")
    expect(lists).to eq ["Item", "Boolean", "Array<Symbol>", "Integer", "<String, Integer, Symbol, nil>",
                         "Hash<Symbol, Integer, nil>", "String | Symbol",
                         "String|Symbol|Array(Float, Rational)", "Numeric"]
    expect(project.json("run", "main.rb").findings).to be_empty
  end

  it "spells a class out where the file does so" do
    observe(<<~RUBY, "Shop.item")
      module Shop
        class Pen; end
        class Cup; end
        # @return [Shop::Pen]
        def self.item = Cup.new
      end
    RUBY
    fix("--write")
    expect(lists).to eq ["Shop::Cup"]
  end

  it "keeps every other byte, the mode and a link" do
    source = "\xEF\xBB\xBF# caf\xE9\r\n\r\n#\t@return  [String,\r\n#   Symbol] \r\ndef find = nil".b
    project.write("real/shop.rb" => source, "main.rb" => "require './lib/shop'; find", "lib/.keep" => "")
    File.symlink("../real/shop.rb", project.path("lib/shop.rb"))
    File.chmod(0o751, project.path("real/shop.rb"))
    project.steelyard("run", "main.rb")
    project.steelyard("fix", "--write")
    expect(File.binread(project.path("real/shop.rb"))).to eq source.sub("\r\n#   Symbol", " Symbol, nil")
    expect([File.stat(project.path("real/shop.rb")).mode & 0o777, File.symlink?(project.path("lib/shop.rb"))])
      .to eq [0o751, true]
  end

  it "corrects the right one of several attributes in one comment" do
    observe(<<~RUBY, "Pet.new.nick")
      class Pet
        # @!attribute [r] name
        #   @return [String]
        # @!attribute [r] nick
        #   @return [String]
        attr_reader :name, :nick
      end
    RUBY
    fix("--write")
    expect(lists).to eq ["String", "String, nil"]
  end

  it "refuses a file that has changed since the report" do
    observe(finder, "find(2)")
    project.write("lib/shop.rb" => "#{finder}# More.\n")
    expect(fix("--write")).to have_attributes(exit: 2, err: include("changed", "lib/shop.rb"))
    expect(lists).to eq %w[Integer String]
  end

  it "takes a report that has only the basic fields" do
    violation = { kind: "return", method: "Object#find", name: nil, expected: "String", actual: "NilClass",
                  value: "nil", count: 1, file: "lib/shop.rb", line: 3 }
    project.write("lib/shop.rb" => finder, "seen.json" => JSON.generate(version: 1, violations: [violation]))
    fix("--write")
    expect(lists).to eq ["Integer", "String, nil"]
  end

  describe "what looks like a bug" do
    let(:echo) { "# @param n [Integer]\n# @return [Integer]\ndef echo(n) = n + 0\n" }

    it "leaves an argument that only tests pass, and the result that follows, unless asked" do
      observe(echo, "echo(1); echo(1.5)", script: "test/echo_test.rb")
      expect(fix("--write").err).to include("Only tests", "Object#echo was given a Float", "returned a Float")
      expect(lists).to eq %w[Integer Integer]
      fix("--write", "--widen-params")
      expect(lists).to eq ["Integer, Float", "Integer, Float"]
    end

    it "leaves an argument whose call raised" do
      observe(echo, "begin; echo(nil); rescue NoMethodError; end")
      expect(fix("--write")).to have_attributes(out: "", err: include("raised", "was given nil"))
    end

    it "leaves an argument that only the fuzzer brought about" do
      report = observe(echo, "echo(1.5)").report
      report["violations"].each { _1["reproduce"] = "caller(0)" }
      project.write("seen.json" => JSON.generate(report))
      expect(fix).to have_attributes(out: "", err: include("fuzzer"))
    end

    it "writes no class of a test or a double, and nothing that a hand-made stub caused" do
      project.write("lib/shop.rb" => <<~RUBY, "spec/shop_spec.rb" => <<~SPEC)
        class Shop
          # @return [String]
          def pass(value) = value
          # @return [String]
          def title = name
          # @return [:asc, :desc]
          def order = :up
        end
      RUBY
        require "./lib/shop"
        class Fake; end
        RSpec.describe Shop do
          it("passes") { [Fake.new, instance_double(Shop)].each { subject.pass(_1) } && subject.order }
          it("has a title") { subject.tap { |shop| def shop.name = 5 }.title }
        end
      SPEC
      project.rspec("-rsteelyard/rspec")
      result = project.steelyard("fix", "--widen-params")
      expect(result).to have_attributes(out: "", err: include("test double", "replaced", "particular", "4 findings"))
    end
  end

  describe "with --infer" do
    it "gives untyped methods their tags, after which the run is clean" do
      source = <<~RUBY
        module Shop
          class Cart
            UNSET = Object.new

            # @return [String, nil]
            attr_accessor :owner

            # @!attribute [r] items
            #   @return [Array<Symbol>]
            # @!attribute [r] limit
            #   @return [Integer]
            attr_reader :items, :limit

            # @param limit [Integer]
            def initialize(limit: 3)
              @items = []
              @limit = limit
            end

            # Adds some.
            #
            # @param items [Array<Symbol>]
            # @return [self]
            def add(*items) = tap { @items.concat(items) }

            # @param key [Symbol] what to look for
            # @return [Array(Symbol, Integer), nil]
            def find(key, _default = UNSET) = ([key.to_sym, 1] if items.include?(key.to_sym))

            # @param other [Cart, nil]
            # @return [Boolean]
            private def same?(other) = other.limit == limit

            # @return [Boolean]
            def lone?
              same?(self) && same?(nil)
            rescue NoMethodError
              true
            end

            def unused(thing) = thing
          end
        end
      RUBY
      bare = source.sub("[Symbol] what", "what").gsub(/^ *#( +@.*[\]smt])?\n/, "")
      result = observe(bare, <<~CALLS, "--infer")
        cart = Shop::Cart.new.add(:a, :b)
        cart.owner; cart.owner = "Ann"; cart.find(:a); cart.find(:z); cart.lone?
        begin; cart.find(1); rescue NoMethodError; end
      CALLS
      expect([result.exit, fix("--write").exit, project.read("lib/shop.rb")]).to eq [0, 0, source]
      expect(project.json("run", "main.rb").findings).to eq ["param Shop::Cart#find key"]
      expect(fix("--write")).to have_attributes(exit: 0, out: "")
    end

    it "follows the project's style, and puts no comment where it would change the code" do
      source = "# @param [String] a\ndef typed(a) = a\ndef one(b) = b\npublic \\\ndef two = 2\n"
      observe(source, "typed(one('a')); two", "--infer")
      expect(fix("--write").err).to include("Object#two has no tags")
      expect(project.read("lib/shop.rb")).to eq source.sub("def one",
                                                           "# @param [String] b\n# @return [String]\ndef one")
    end
  end
end
