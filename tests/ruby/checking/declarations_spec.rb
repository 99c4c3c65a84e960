# frozen_string_literal: true

RSpec.describe "methods that calls and directives declare" do
  it "gives the tags above Forwardable's calls to the delegated methods" do
    expect_findings(<<~'RUBY')
      require "forwardable"
      class Order
        extend Forwardable
        extend SingleForwardable
        attr_reader :items
        def initialize = @items = [1]
        def self.all = [1]
        # @return [String]
        def_instance_delegator :items, :first
        # @return [String]
        def_instance_delegator :@items, :last, :newest
        # @return [String]
        def_instance_delegators :items, :size, "count"
        # @return [String]
        instance_delegate [:min, :max] => :items, %i[sum] => :items, length: :items
        # @return [String]
        def_single_delegator :all, :size, :total
      end
      class Cart
        extend Forwardable
        def items = [1]
        # @return [Integer]
        def_delegator :items, :size
        # @return [Integer]
        def_delegators :items, *Comparable.instance_methods.grep(:clamp) #~ warning: unattached_tag
      end
      order = Order.new
      order.items; Order.all; Cart.new.size
      order.first #~ return Order#first
      order.newest #~ return Order#newest
      order.size; order.count #~ return Order#size #~ return Order#count
      order.max; order.sum; order.length #~ return Order#max #~ return Order#sum #~ return Order#length
      Order.total #~ return Order.total
    RUBY
  end

  it "follows the prefix of a delegate in the manner of Active Support" do
    expect_findings(<<~'RUBY')
      class Module
        def delegate(*names, to:, prefix: nil)
          start = "#{prefix == true ? to : prefix}_" if prefix
          names.each { |name| define_method("#{start}#{name}") { send(to).send(name) } }
        end
      end
      class Order
        WORD = :other
        def customer = "Ann"
        def size = :large
        # @return [String]
        delegate :size, to: :customer, prefix: true
        # @return [String]
        delegate :size, :to => :customer, :prefix => "buyer"
        # @return [String]
        delegate :length, :upcase, to: :customer
        # @return [String]
        delegate :size, to: :customer, prefix: WORD #~ warning: unattached_tag
      end
      order = Order.new
      order.size; order.upcase; order.other_size
      order.customer_size #~ return Order#customer_size
      order.buyer_size #~ return Order#buyer_size
      order.length #~ return Order#length
    RUBY
  end

  it "does not hold a method in another file to the tags above a call that names it" do
    expect_findings(<<~'RUBY', files: { "lib/form.rb" => "class Form\n  def name = 1\nend\n" })
      require_relative "lib/form"
      class Form
        def self.validates(*) = nil
        # @return [Boolean]
        validates :name #~ warning: unchecked_method Form#name
      end
      Form.new.name
    RUBY
  end

  it "does not hold a written method to the tags above a call that names it" do
    result = expect_findings(<<~'RUBY')
      class Form
        def self.validates(*) = nil
        def self.field(name) = define_method(name) { 1 }
        # @return [Boolean]
        validates :name #~ warning: unattached_tag
        # @return [Boolean]
        validates :age #~ warning: unattached_tag
        # @return [Boolean]
        validates :city #~ warning: unattached_tag
        define_method(:city) { "Rome" }
        # @return [String]
        field :title
        def name = "a"
        attr_reader :age
        def self.title = 1
        Other = Class.new { def title = 1 }
      end
      Form.new.name; Form.new.age; Form.new.city; Form.title
      Form.new.title #~ return Form#title
    RUBY
    expect(result.report["warnings"].first["message"]).to include("which the class defines elsewhere")
  end

  it "checks a define_method with a literal name" do
    expect_findings(<<~'RUBY')
      class Maker
        # @param size [Integer]
        # @param unit [Symbol]
        public define_method(:grow) { |size, unit: :cm| [size, unit] }
        # @param size [Integer]
        define_singleton_method :make do |size|
          size
        end
        # @param size [Integer]
        define_method("by_#{1}") { |size| size } #~ warning: unattached_tag
        # @param left [Integer]
        define_method(:add) { |(left, right)| left + right } #~ warning: unknown_parameter Maker#add
        Made = Class.new do
          # @return [Integer]
          define_method(:size) { "big" }
        end
      end
      Maker.new.grow(1); Maker.new.add([1, 2]); Maker.new.by_1("1")
      Maker.new.grow("1", unit: 1) #~ param Maker#grow size #~ param Maker#grow unit
      Maker.make("1") #~ param Maker.make size
      Maker::Made.new.size #~ return Maker::Made#size
    RUBY
  end

  it "gives a directive in a block to the class whose body the block is" do
    expect_findings(<<~'RUBY')
      class Target; end
      class Host
        Failure = Class.new(StandardError) do
          # @!method code
          #   @return [Integer]
          define_method(:code) { "1" }
          # @!attribute [r] id
          #   @return [Integer]
          attr_reader :id
        end
        Target.class_eval do
          # @!method label
          #   @return [Integer]
          %i[label].each { |name| define_method(name) { "1" } }
        end
        [Target].first.class_eval do
          # @!method kind
          #   @return [Integer]
          %i[kind].each { |name| define_method(name) { "1" } } #~ warning: unattached_tag
        end
        %i[code id label kind].each { |name| define_method(name) { "fine" } }
      end
      host = Host.new
      host.code; host.id; host.label; host.kind
      Host::Failure.new.code #~ return Host::Failure#code
      Host::Failure.new.id #~ return Host::Failure#id
      Target.new.label #~ return Target#label
    RUBY
  end

  it "warns of the declared members of a Struct, and keeps a last directive in its own body" do
    expect_findings(<<~'RUBY')
      class Host
        Row = Struct.new(:id) do
          # @!attribute [r] id
          #   @return [Integer]
        end #~ warning: unchecked_method Host::Row#id
        def id = "fine"
        # @!attribute [r] key
        #   @return [Integer]
        Pair = Struct.new(:key) #~ warning: unchecked_method Host::Pair#key
        class Inner
          define_method(:size) { "1" }
          # @!method size
          #   @return [Integer]
        end
        def size = "fine"
      end
      Host.new.id; Host.new.size; Host::Row.new("1").id; Host::Pair.new("1").key
      Host::Inner.new.size #~ return Host::Inner#size
    RUBY
  end
end
