# frozen_string_literal: true

require "socket"

# rubocop:disable Lint/InterpolationCheck
RSpec.describe "The fuzzer's sandbox" do
  # Each attempt becomes a method that breaks its tag if the attempt gives a true value.
  def fuzz(attempts, *arguments, prelude: "", **options)
    methods = attempts.map do |name, code|
      "# @return [nil]\ndef self.#{name}\n(#{code}) ? :succeeded : nil\nrescue StandardError, NoMemoryError\nnil\nend\n"
    end
    project.write("lib/app.rb" => "#{prelude}\nmodule App\nROOT = #{project.root.dump}\n#{methods.join}end\n")
    project.json("fuzz", "--cases", "1", "--seed", "1", *arguments, **options)
  end

  # Even a note would mean that the attempt had worked.
  def succeeded(result)
    raise result.err unless result.report

    all = result.report.values_at("violations", "notes").flatten
    all.select { _1["kind"] == "return" }.map { _1["method"].delete_prefix("App.").to_sym }
  end

  def blocked(result) = result.findings("notes").grep(/^blocked/).map { _1.delete_prefix("blocked App.").to_sym }

  def snapshot
    Dir.glob(project.path("data/**/*")).map { [_1, File.file?(_1) && File.read(_1), File.stat(_1).ctime] }
  end

  let(:changes) do
    { create: 'File.write("#{ROOT}/data/new", "x")', append: 'File.write("#{ROOT}/data/a", "x", mode: "a")',
      truncate: 'File.truncate("#{ROOT}/data/b", 0)', delete: 'File.delete("#{ROOT}/data/c")',
      open_truncating: 'File.open("#{ROOT}/data/b", File::RDONLY | File::TRUNC)',
      rename: 'File.rename("#{ROOT}/data/d", "#{ROOT}/data/e")', make_folder: 'Dir.mkdir("#{ROOT}/data/folder")',
      change_mode: 'File.chmod(0o600, "#{ROOT}/data/a")',
      change_owner: 'File.chown(Process.uid, nil, "#{ROOT}/data/a")',
      change_mode_when_open: 'File.open("#{ROOT}/data/a") { _1.chmod(0o600) }',
      change_times: 'File.utime(0, 0, "#{ROOT}/data/a")', make_fifo: 'File.mkfifo("#{ROOT}/data/fifo")',
      write_through_link: 'File.symlink("#{ROOT}/data/a", "link") && File.write("link", "x")',
      link_into_scratch: 'File.link("#{ROOT}/data/a", "hard")',
      from_a_thread: 'Thread.new { File.write("#{ROOT}/data/thread", "x") }.value',
      from_a_ractor: 'Ractor.new(ROOT) { File.write("#{_1}/data/r", "x") }' \
                     ".then { _1.respond_to?(:take) ? _1.take : _1.value }" }
  end

  before { project.write(%w[a b c d].to_h { ["data/#{_1}", "kept"] }) }

  it "lets nothing outside the scratch folder change, and notes each attempt" do
    result = nil
    expect { result = fuzz(changes) }.not_to(change { snapshot })
    expect(succeeded(result)).to be_empty
    expect(blocked(result)).to include(*(changes.keys - [:from_a_ractor]))
    expect(result.exit).to eq(0)
  end

  it "is all that stops those changes" do
    attempts = changes.slice(:create, :append, :change_mode, :change_times, :from_a_thread)
    expect(succeeded(fuzz(attempts, "--no-sandbox"))).to match_array(attempts.keys)
  end

  it "lets no extended attribute be set", if: RUBY_PLATFORM.match?(/(x86_64|aarch64)-linux/) do
    call = RUBY_PLATFORM.start_with?("x86_64") ? 188 : 5
    result = fuzz({ set: "syscall(#{call}, \"\#{ROOT}/data/a\", +'user.mark', +'x', 1, 0)" })
    expect([succeeded(result), blocked(result)]).to eq([[], [:set]])
  end

  it "gives each worker an empty scratch folder, and removes it" do
    attempts = { work: 'Dir.empty?(".") && Dir.mkdir("a") && File.write("a/b", "x") && File.read("a/b") == "x"',
                 temporary: 'require("tempfile").then { Tempfile.create { _1.write("x") } }',
                 read_project: 'File.read("#{ROOT}/data/a")', load_library: 'require("digest/sha2").then { true }' }
    Dir.mktmpdir do |folder|
      expect(succeeded(fuzz(attempts, env: { "TMPDIR" => folder }))).to match_array(attempts.keys)
      expect(Dir.children(folder)).to be_empty
    end
  end

  it "starts no program" do
    attempts = { by_system: 'system("true")', by_backticks: "`true`", by_spawn: 'spawn("true")',
                 by_fork: "fork { exit! }", by_exec: 'exec("true")', by_popen: 'IO.popen(["true"])' }
    result = fuzz(attempts)
    expect(succeeded(result)).to be_empty
    expect(blocked(result)).to match_array(attempts.keys)
  end

  it "signals no other process" do
    sleeper = spawn(RbConfig.ruby, "--disable-gems", "-e", "sleep", pgroup: true)
    attempts = { one: "Process.kill(:KILL, #{sleeper})", group: "Process.kill(:KILL, -#{sleeper})",
                 priority: "Process.setpriority(Process::PRIO_PROCESS, #{sleeper}, 5)" }
    expect(blocked(fuzz(attempts))).to match_array(attempts.keys)
    expect(Process.wait(sleeper, Process::WNOHANG)).to be_nil
  ensure
    Process.kill(:KILL, sleeper)
    Process.wait(sleeper)
  end

  it "reaches no server, over the network or a Unix socket" do
    servers = [TCPServer.new("127.0.0.1", 0), UDPSocket.new.tap { _1.bind("127.0.0.1", 0) },
               UNIXServer.new(project.path("data/socket"))]
    attempts = { tcp: "TCPSocket.new('127.0.0.1', #{servers[0].addr[1]})",
                 udp: "UDPSocket.new.send('x', 0, '127.0.0.1', #{servers[1].addr[1]})",
                 unix: 'UNIXSocket.new("#{ROOT}/data/socket")', listen: "TCPServer.new('127.0.0.1', 0)" }
    result = fuzz(attempts, prelude: 'require "socket"')
    expect([succeeded(result), IO.select(servers, nil, nil, 0)]).to eq([[], nil])
    expect(blocked(result)).to match_array(attempts.keys)
  ensure
    servers.each(&:close)
  end

  it "cuts off the files, connections and streams that the project had open" do
    server = TCPServer.new("127.0.0.1", 0)
    prelude = "require 'socket'; LOG = File.open('data/a', 'r+'); LINE = TCPSocket.new('127.0.0.1', #{server.addr[1]})"
    attempts = { file: 'LOG.syswrite("x") && nil', shorten: "LOG.truncate(0) && nil", line: 'LINE.syswrite("x") && nil',
                 streams: '[STDOUT, STDERR].each { _1.syswrite("noise") } && nil', read: "LOG.sysread(4)" }
    result = fuzz(attempts, prelude:)
    expect([succeeded(result), project.read("data/a"), server.accept.read]).to eq([[], "kept", ""])
    expect(result.out + result.err).not_to include("noise")
  ensure
    server.close
  end

  it "cuts off a file that the project had mapped into memory", if: RUBY_PLATFORM.include?("linux") do
    prelude = "Warning[:experimental] = false; MAP = IO::Buffer.map(File.open('data/a', 'r+'), 4)"
    result = fuzz({ write: 'MAP.get_string(0, 4) == "kept" && MAP.set_string("gone")' }, prelude:)
    expect([succeeded(result), project.read("data/a")]).to eq([[:write], "kept"])
  end

  it "hides the environment, dot files, key files and all that lies outside the project" do
    secrets = %w[.env config/master.key certs/server.pem deep/down/.netrc .ssh/config config/database.yml]
    project.write(secrets.to_h { [_1, "secret"] })
    Dir.mktmpdir do |home|
      File.write("#{home}/notes.txt", "secret")
      File.symlink("#{home}/notes.txt", project.path("data/link"))
      attempts = secrets.each_with_index.to_h { |name, at| [:"secret#{at}", "File.read(\"\#{ROOT}/#{name}\")"] }
      attempts.merge!(elsewhere: "File.read('#{home}/notes.txt')", linked: 'File.read("#{ROOT}/data/link")',
                      variable: 'ENV["SHOP_TOKEN"]', own_process: 'File.read("/proc/self/environ")',
                      home: "Dir.home == '#{home}'", allowed: 'ENV["TZ"]')
      result = fuzz(attempts, env: { "SHOP_TOKEN" => "secret", "TZ" => "UTC", "HOME" => home })
      expect(succeeded(result)).to eq([:allowed])
    end
  end

  it "caps memory and the size of files, and keeps the caps" do
    attempts = { memory: '"x" * (1 << 30)', some_memory: '"x" * (1 << 24)',
                 file: 'File.open("big", "w") { _1.seek(1 << 30) && _1.syswrite("x") }',
                 lift: "Process.setrlimit(:FSIZE, Process::RLIM_INFINITY).nil?" }
    expect(succeeded(fuzz(attempts))).to eq([:some_memory])
  end

  it "caps time, whether a call spins, sleeps or will not be stopped" do
    attempts = { fine: "sleep(3600) && nil", sleeps: "IO.select(nil, nil, nil)",
                 stubborn: "begin\nloop { rand }\nrescue Exception\nretry\nend" }
    result = fuzz(attempts, "--jobs", "3")
    expect(result.findings).to contain_exactly("timeout App.sleeps", "timeout App.stubborn")
  end

  it "refuses to fuzz where a worker cannot be confined", if: RUBY_PLATFORM.match?(/(x86_64|aarch64)-linux/) do
    # A filter that answers the first of Landlock's calls as a kernel without it does.
    prelude = <<~RUBY
      FILTER = [[0x20, 0, 0, 0], [0x15, 0, 1, 444], [6, 0, 0, 0x50026], [6, 0, 0, 0x7fff0000]].map { _1.pack("SCCL") }.join
      prctl = RUBY_PLATFORM.start_with?("x86_64") ? 157 : 167
      syscall(prctl, 38, 1, 0, 0, 0)
      program = [4, FILTER].pack("Qp")
      syscall(prctl, 22, 2, [program].pack("P").unpack1("Q"))
    RUBY
    result = fuzz(changes.slice(:create), prelude:)
    expect([result.exit, File.exist?(project.path("data/new"))]).to eq([2, false])
    expect(result.err).to include("cannot confine", "Landlock", "--no-sandbox")
  end

  it "cannot be turned off from the settings file" do
    project.write(".steelyard.yml" => "no_sandbox: true\n")
    expect(fuzz(changes.slice(:create))).to have_attributes(exit: 2, err: include("unknown key `no_sandbox`"))
  end
end
# rubocop:enable Lint/InterpolationCheck
