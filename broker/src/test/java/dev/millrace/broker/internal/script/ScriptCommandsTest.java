package dev.millrace.broker.internal.script;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ScriptCommandsTest {
  private static final String RETURN_1 = "e0e1f9fabfc9d4800c877a703b823ac0578ff8db";

  @AutoClose private final TestBroker broker = new TestBroker();

  @ParameterizedTest
  @CsvSource(
      delimiterString = "=>",
      quoteCharacter = '`',
      textBlock =
          """
      return {1.9, -1.9, 'a', true, false, type, {2}, nil, 3} => [1, -1, "a", 1, nil, nil, [2]]
      return {{ok = 'a\\r\\nb'}, {err = 'X y\\n'}, {err = 5}} => [a  b, -X y, []]
      return {{double = 1.5}, {big_number = '1\\n2'}, {set = {a = false}}} => [1.5, "1 2", ["a"]]
      return {map = {a = {verbatim_string = {format = 't', string = 'hi'}}}} => {"a": "hi"}
      return {ok = 'a', err = 'B c'} => -B c
      return setmetatable({}, {__index = error}) => []
      redis.setresp(3) return {true, false} => [true, false]
      return {KEYS, ARGV} => [["k"], ["a", "b"]]
      return {redis.call('set', 'k', 1).ok, redis.call('incr', 'k') + 1} => ["OK", 3]
      return {redis.call('get', 'k') == false, redis.call('mget', 'k')[1] == false} => [1, 1]
      redis.setresp(3) return type(redis.call('get', 'k')) => "nil"
      redis.call('zadd', 'k', 1.5, 'a') return redis.call('zscore', 'k', 'a') => "1.5"
      redis.setresp(3) return redis.call('zincrby', 'k', 0.25, 'a').double * 4 => 1
      redis.setresp(3) redis.call('hset', 'k', 'a', 1) return redis.call('hgetall', 'k').map.a => "1"
      redis.setresp(3) redis.call('sadd', 'k', 'a') return redis.call('smembers', 'k').set.a => true
      redis.setresp(3) return redis.call('info', 'cluster').verbatim_string.format => "txt"
      return {redis.call('echo', 2^53 - 1), redis.call('echo', 1/3)} => ["9007199254740991", "0.3333333333333333"]
      return redis.call('blpop', 'k', 0) => nil
      return redis.pcall('select', 99).err => "ERR DB index is out of range"
      return {pcall(redis.call, 'select', 99)} => [nil, "ERR DB index is out of range"]
      redis.call('select', 99) => -ERR DB index is out of range script: SHA, on @user_script:1.
      return redis.pcall() => -ERR Please specify at least one argument for this redis lib call
      return redis.pcall('get', {}) => -ERR Lua redis lib command arguments must be strings or integers
      return redis.pcall('get') => -ERR Wrong number of args calling Redis command from script
      return redis.pcall('nothing') => -ERR Unknown Redis command called from script
      return redis.pcall('multi') => -ERR This Redis command is not allowed from script
      error('x') => -ERR user_script:1: x script: SHA, on @user_script:1.
      error({err = 'MY x'}) => -MY x script: SHA, on @user_script:1.
      error({}) => -ERR unknown error script: SHA, on @user_script:1.
      error() => -ERR nil script: SHA, on @user_script:1.
      return + => -ERR Error compiling script (new function): user_script:1: unexpected symbol near '+'
      redis.call = 1 => -ERR user_script:1: Attempt to modify a readonly table script: SHA, on @user_script:1.
      return {redis.error_reply('x'), redis.error_reply('-X y'), redis.status_reply('z')} => [-ERR x, -X y, z]
      return redis.status_reply(1) => -ERR wrong number or type of arguments
      return redis.sha1hex('') => "da39a3ee5e6b4b0d3255bfef95601890afd80709"
      return {pcall(redis.setresp, 4)} => [nil, "ERR RESP version must be 2 or 3."]
      return {pcall(redis.log, 9, 'x')} => [nil, "ERR Invalid log level."]
      return {redis.acl_check_cmd('get', 'k'), redis.replicate_commands()} => [1, 1]
      return {redis.REDIS_VERSION, redis.REDIS_VERSION_NUM} => ["8.8.0", 526336]
      local t = {} t[1] = t t[2] = t return t => -ERR reached lua stack limit
      local t = {} t.map = {[t] = 1} return t => -ERR reached lua stack limit
      """)
  void convertsValuesAndErrors(String script, String reply) {
    assertThat(run("EVAL", script, 1, "k", "a", "b")).isEqualTo(reply);
  }

  @Test
  void checksTheKeyCountAndTheDigest() {
    broker.expect(
        """
        EVAL return x => -ERR value is not an integer or out of range
        EVAL return 1 => -ERR Number of keys can't be greater than number of args
        EVAL return -1 => -ERR Number of keys can't be negative
        EVALSHA abc 0 => -NOSCRIPT No matching script. Please use EVAL.
        SCRIPT KILL => -NOTBUSY No scripts in execution right now.
        SCRIPT FLUSH NOW => -ERR SCRIPT FLUSH only support SYNC|ASYNC option
        SCRIPT DEBUG YES => -ERR Millrace has no Lua debugger
        """);
  }

  @Test
  void knowsAScriptByItsDigestUntilAFlush() {
    assertThat(broker.call("SCRIPT", "LOAD", "return 1").asString()).isEqualTo(RETURN_1);
    assertThat(run("EVALSHA_RO", RETURN_1.toUpperCase(Locale.ROOT), 0)).isEqualTo("1");
    assertThat(run("SCRIPT", "EXISTS", RETURN_1, "other")).isEqualTo("[1, 0]");
    run("SCRIPT", "FLUSH", "ASYNC");
    assertThat(run("EVALSHA", RETURN_1, 0)).startsWith("-NOSCRIPT");
  }

  @Test
  void forgetsOnlyTheLeastRecentlyUsedOfEvalsScripts() {
    String loaded = broker.call("SCRIPT", "LOAD", "return 'loaded'").asString();
    String unused = broker.call("EVAL", "return redis.sha1hex(ARGV[1])", 0, "return 2").asString();
    run("EVAL", "return 1", 0);
    run("EVAL", "return 2", 0);
    for (int i = 3; i <= 501; i++) {
      run("EVALSHA", RETURN_1, 0);
      run("EVAL", "return " + i, 0);
    }
    assertThat(run("SCRIPT", "EXISTS", loaded, RETURN_1, unused)).isEqualTo("[1, 1, 0]");
    assertThat(run("INFO")).contains("number_of_cached_scripts:501", "evicted_scripts:2");
  }

  @Test
  void aLoadedScriptOutlivesItsClasses() {
    for (int i = 1; i <= 2100; i++) {
      run("SCRIPT", "LOAD", "return " + i);
    }
    assertThat(run("EVALSHA", RETURN_1, 0)).isEqualTo("1");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      EVAL    | lua                       | OK
      EVAL    | lua flags=allow-oom       | OK
      EVAL    | lua flags=no-writes       | -ERR Write commands are not allowed from read-only scripts. script: SHA, on @user_script:2.
      EVAL_RO | lua                       | -ERR Can not execute a script with write flag using *_ro command.
      EVAL    | perl                      | -ERR Unexpected engine in script shebang: #!perl
      EVAL    | lua a=b                   | -ERR Unknown lua shebang option: a=b
      EVAL    | lua flags=no-cluster,fast | -ERR Unexpected flag in script shebang: fast
      """)
  void obeysAShebang(String command, String shebang, String reply) {
    assertThat(run(command, "#!" + shebang + "\r\nreturn redis.call('set', 'k', 1)", 0))
        .isEqualTo(reply);
  }

  @Test
  void aReadOnlyScriptMayNotPublish() {
    assertThat(run("EVAL_RO", "return redis.pcall('publish', 'a', 'b')", 0))
        .isEqualTo("-ERR Write commands are not allowed from read-only scripts.");
  }

  @Test
  void theDatabaseAndProtocolOfOneRunDoNotReachTheNext() {
    broker.run("SELECT 2");
    run("EVAL", "redis.call('set', 'k', 2) redis.call('select', 3) redis.setresp(3)", 0);
    assertThat(run("EVAL", "return {redis.call('get', 'k'), true}", 0)).isEqualTo("[\"2\", 1]");
  }

  @Test
  void allEffectsAreOneRecordEvenIfTheScriptFails() {
    int before = broker.journal().records().size();
    run("EVAL", "for i = 1, 300 do redis.call('rpush', 'l', ('x'):rep(1000)) end error()", 0);
    assertThat(broker.journal().records()).hasSize(before + 1);
    broker.expect("LLEN l => 300");
  }

  @Test
  void aStoredValueDoesNotShareLaterChangesWithALuaString() {
    String script =
        """
        local text = ('a'):rep(3)
        redis.call('set', 'k', text)
        redis.call('setrange', 'k', 0, 'b')
        local read = redis.call('get', 'k')
        redis.call('setrange', 'k', 1, 'c')
        return {text, read, redis.call('get', 'k')}
        """;
    assertThat(run("EVAL", script, 0)).isEqualTo("[\"aaa\", \"baa\", \"bca\"]");
  }

  @Test
  void blockedClientsAreServedAfterTheScript() {
    CompletableFuture<Reply> blocked = broker.start("BLPOP l 0");
    assertThat(run("EVAL", "redis.call('lpush', 'l', 'a') return redis.call('lpush', 'l', 'b')", 0))
        .isEqualTo("2");
    assertThat(blocked.join()).hasToString("[\"l\", \"b\"]");
  }

  @Test
  void eachErrorIsCountedOnce() {
    run("EVAL", "return redis.call('select', 99)", 0);
    run("EVAL", "return redis.pcall('nothing')", 0);
    run("EVAL", "return redis.error_reply('MY own')", 0);
    assertThat(run("INFO", "errorstats", "commandstats"))
        .contains("errorstat_ERR:count=2", "errorstat_MY:count=1")
        .containsPattern("cmdstat_eval:calls=3.*failed_calls=3");
  }

  @Test
  void runsInsideATransaction() {
    broker.run("MULTI");
    run("EVAL", "return redis.call('incr', 'k')", 0);
    run("EVAL", "return {err = 'X y'}", 0);
    broker.expect("EXEC => [1, -X y]");
  }

  @Test
  void whileWritesAreRefusedOnlyReadingScriptsRun() {
    broker.journal().refuseWrites("the disk is full");
    assertThat(run("EVAL", "return redis.call('exists', 'k')", 0)).isEqualTo("0");
    assertThat(run("EVAL", "return redis.call('set', 'k', 1)", 0)).startsWith("-MISCONF");
    assertThat(run("EVAL", "#!lua\nreturn 1", 0)).startsWith("-MISCONF");
  }

  private String run(String command, Object... arguments) {
    return Replies.of(broker.connection(), command, arguments);
  }
}
