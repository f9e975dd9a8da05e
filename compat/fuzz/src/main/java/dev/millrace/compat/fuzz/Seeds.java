package dev.millrace.compat.fuzz;

import dev.millrace.broker.Broker;
import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.InlineArguments;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.Setting;
import dev.millrace.broker.internal.config.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Writes each target's first corpus. */
public final class Seeds {
  private static final String WRITES =
      "broker/src/test/resources/dev/millrace/broker/internal/format/writes.txt";
  private static final List<String> SCRIPTS =
      List.of(
          "local t = {} for i = 1, 9 do t[#t + 1] = i * 2 ^ -i % 3 end table.sort(t) return unpack(t)",
          "local function f(n, ...) if n < 1 then return ... end return f(n - 1, n, ...) end return select('#', f(3))",
          "local c = coroutine.wrap(function(a) repeat a = coroutine.yield(a .. 'x') until not a end) return c(1), c(2)",
          "return string.format('%5.2f %q %d', 1.5, [[a]], 0x10):gsub('(%w+)%f[%W]', '%1'):find('[^%d]-()')",
          "return cjson.encode(cjson.decode('{\"a\":[1e3,null,\"\\\\u00e9\"]}')), cmsgpack.unpack(cmsgpack.pack({1, a = 2}))",
          "return struct.unpack('>I2c0', struct.pack('>I2c0', 2, 'ab')), bit.bxor(1, 2), math.fmod(5, 3), ('a'):rep(3):byte(1, -1)",
          "local m = setmetatable({}, {__index = function(_, k) return k end, __call = error}) return m.a, pcall(m), xpcall(loadstring('x = '), tostring)",
          "for k, v in pairs({1, b = 2, [3] = nil}) do while k ~= v and not (k == 1 or v >= 2) do break end end -- end");

  private final Path runs;

  private Seeds(Path runs) {
    this.runs = runs;
  }

  /** Takes the repository's root, and the directory of the runs. */
  public static void main(String[] args) throws IOException {
    Seeds seeds = new Seeds(Path.of(args[1]));
    seeds.addWrites(Files.readAllLines(Path.of(args[0], WRITES)));
    for (String script : SCRIPTS) {
      seeds.add("Lua", Bytes.of(script));
    }
    Settings defaults = new Settings();
    for (Setting<?> setting : Directives.all()) {
      String text = defaults.text(setting);
      seeds.add("Config", Bytes.of(setting.name() + " " + (text.isEmpty() ? "\"\"" : text) + "\n"));
    }
  }

  private void addWrites(List<String> lines) throws IOException {
    Path data = Scratch.directory();
    try (Broker broker = Broker.open(data)) {
      for (String line : lines) {
        List<byte[]> words = Objects.requireNonNull(InlineArguments.split(Bytes.of(line)));
        add("Resp", Bytes.of(line + "\r\n" + encode(words)));
        broker.call(Bytes.text(words.get(0)), words.subList(1, words.size()).toArray());
      }
      broker.call("DEL", "large");
      for (Reply key : broker.call("KEYS", "*").asList()) {
        addDump(broker, key.asBytes());
      }
    }
    addJournalFiles(data);
    try (Broker broker = Broker.open(data)) {
      broker.call("SAVE");
    }
    addJournalFiles(data);
  }

  private void addDump(Broker broker, byte[] key) throws IOException {
    if (!broker.call("TYPE", key).asString().equals("queue")) {
      byte[] payload = broker.call("DUMP", key).asBytes();
      add("Restore", Arrays.copyOf(payload, payload.length - RestoreTarget.CHECKSUM_BYTES));
    }
  }

  private void addJournalFiles(Path data) throws IOException {
    try (Stream<Path> files = Files.walk(data)) {
      for (Path file :
          files.filter(path -> path.toString().matches(".*(\\.cq4|snapshot-\\d+)")).toList()) {
        add("Journal", Files.readAllBytes(file));
      }
    }
  }

  private static String encode(List<byte[]> words) {
    return words.stream()
        .map(word -> "$" + word.length + "\r\n" + Bytes.text(word) + "\r\n")
        .collect(Collectors.joining("", "*" + words.size() + "\r\n", ""));
  }

  private void add(String target, byte[] input) throws IOException {
    Path corpus = Files.createDirectories(runs.resolve(target).resolve("corpus"));
    Files.write(corpus.resolve("seed-" + Integer.toHexString(Arrays.hashCode(input))), input);
  }
}
