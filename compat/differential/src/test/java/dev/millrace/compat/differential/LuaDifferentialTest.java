package dev.millrace.compat.differential;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.util.Random;
import java.util.function.Function;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.lifecycle.AfterContainer;
import net.jqwik.api.lifecycle.BeforeContainer;

/** Runs generated Lua on both servers, and compares every value and error message. */
class LuaDifferentialTest {
  private static Server redis;
  private static Server millrace;
  private static String prelude;

  @BeforeContainer
  static void startServers() throws IOException, InterruptedException {
    try (InputStream in = LuaDifferentialTest.class.getResourceAsStream("/prelude.lua")) {
      prelude = new String(in.readAllBytes(), ISO_8859_1);
    }
    redis = Server.start("redis");
    millrace = Server.start("millrace");
  }

  @AfterContainer
  static void stopServers() throws IOException {
    try (Server unused = redis) {
      millrace.close();
    }
  }

  @Property(seed = "51")
  void expressionsAgree(@ForAll("expressions") String source) throws IOException {
    compare(source);
  }

  @Property(seed = "52")
  void programsAgree(@ForAll("programs") String source) throws IOException {
    compare(source);
  }

  @Provide
  Arbitrary<String> expressions() {
    return generated(LuaPrograms::expression);
  }

  @Provide
  Arbitrary<String> programs() {
    return generated(LuaPrograms::program);
  }

  private static Arbitrary<String> generated(Function<LuaPrograms, String> kind) {
    long seed = Long.getLong("seed", 0);
    return Arbitraries.randomValue(
        random -> kind.apply(new LuaPrograms(new Dice(new Random(random.nextLong() + seed)))));
  }

  private static void compare(String source) throws IOException {
    String[] eval = {"EVAL", prelude + source + "\nreturn emitted", "0", "argument"};
    assertThat(millrace.control().call(eval).texts())
        .isNotEmpty()
        .isEqualTo(redis.control().call(eval).texts());
  }
}
