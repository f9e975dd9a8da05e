package dev.millrace.broker.internal.script;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.engine.Engine;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FunctionCommandsTest {
  private static final String LIBRARY =
      """
      #!lua name=counters
      local register, calls = redis.register_function, 0
      register('add', function(keys, args) return redis.call('incrby', keys[1], args[1]) end)
      register('late', function() register('more', type) end)
      register{
        function_name = 'Calls',
        callback = function() calls = calls + 1 return calls end,
        flags = {'allow-oom', 'no-writes'},
        description = 'Counts'
      }
      """;

  @AutoClose private final TestBroker broker = new TestBroker();

  @BeforeEach
  void load() {
    assertThat(run("FUNCTION", "LOAD", LIBRARY)).isEqualTo("\"counters\"");
  }

  @Test
  void callsFunctions() {
    broker.expect(
        """
        FCALL add 1 k 5 => 5
        FCALL_RO calls 0 => 1
        FCALL CALLS 0 => 2
        FCALL_RO add 1 k 5 => -ERR Can not execute a script with write flag using *_ro command.
        FCALL add 1 k x => -ERR value is not an integer or out of range script: add, on @user_function:3.
        FCALL add x => -ERR Bad number of keys provided
        FCALL other 0 => -ERR Function not found
        FCALL late 0 => -ERR redis.register_function can only be called on FUNCTION LOAD command script: late, on @user_function:4.
        """);
  }

  @Test
  void describesLibraries() {
    assertThat(run("FUNCTION", "LIST", "WITHCODE", "LIBRARYNAME", "COUNT*"))
        .startsWith("[{\"library_name\": \"counters\", \"engine\": \"LUA\", \"functions\": [")
        .contains("\"Calls\", \"description\": \"Counts\", \"flags\": [no-writes, allow-oom]}")
        .contains(LIBRARY);
    broker.expect(
        """
        FUNCTION LIST LIBRARYNAME other => []
        FUNCTION LIST LIBRARYNAME => -ERR library name argument was not given
        FUNCTION STATS => {"running_script": nil, "engines": {"LUA": {"libraries_count": 1, "functions_count": 3}}}
        """);
  }

  @Test
  void librariesSurviveRestartsAndSoDoesTheirRemoval() {
    run("FUNCTION", "LOAD", "#!lua name=gone\nredis.register_function('gone', function() end)");
    broker.expect("FUNCTION DELETE gone => OK\nFLUSHALL => OK\nSCRIPT FLUSH => OK");
    broker.restart(Duration.ZERO);
    broker.expect("FCALL add 1 k 5 => 5\nFUNCTION DELETE gone => -ERR Library not found");
    broker.expect("FUNCTION FLUSH => OK");
    broker.restart(Duration.ZERO);
    broker.expect("FUNCTION LIST => []");
  }

  @Test
  void aStoredLibraryThatNoLongerLoadsLeavesTheOthers() {
    Engine engine = broker.broker().unwrap(Engine.class);
    engine.run(() -> engine.keyspace().metadata().put("functions", "old", Bytes.of("return +")));
    broker.restart(Duration.ZERO);
    broker.expect("FCALL add 1 k 5 => 5\nFUNCTION DELETE old => OK");
  }

  @Test
  void replacingDropsTheOldFunctions() {
    String second = "#!lua name=counters\nredis.register_function('add', function() return 0 end)";
    assertThat(run("FUNCTION", "LOAD", second)).isEqualTo("-ERR Library 'counters' already exists");
    run("FUNCTION", "LOAD", "REPLACE", second);
    broker.expect("FCALL add 0 => 0\nFCALL calls 0 => -ERR Function not found");
    broker.restart(Duration.ZERO);
    broker.expect("FCALL add 0 => 0");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      lua               | return                                         | Library name was not given
      lua name=a-b      | return                                         | Library names can only contain
      perl name=a       | return                                         | Engine 'perl' not found
      lua name=a x=y    | return                                         | Invalid metadata value given: x=y
      lua name=other    | redis.register_function('ADD', function() end) | Function ADD already exists
      lua name=counters | return                                         | No functions registered
      lua name=counters | return +                                       | Error compiling function: user_function:2:
      lua name=counters | redis.call('ping')                             | nonexistent global variable 'call'
      lua name=counters | while true do end                              | FUNCTION LOAD timeout
      lua name=counters | redis.register_function('f', 1)                | second argument to redis.register_function must be a function
      lua name=counters | redis.register_function{flags = {'fast'}}      | unknown flag given
      lua name=counters | redis.register_function{function_name = 'f'}   | must get a callback argument
      """)
  void aFailedLoadChangesNothing(String shebang, String code, String error) {
    String before = run("FUNCTION", "LIST", "WITHCODE");
    assertThat(run("FUNCTION", "LOAD", "REPLACE", "#!" + shebang + "\n" + code))
        .startsWith("-ERR")
        .contains(error);
    assertThat(run("FUNCTION", "LIST", "WITHCODE")).isEqualTo(before);
  }

  private String run(String command, Object... arguments) {
    return Replies.of(broker.connection(), command, arguments);
  }
}
