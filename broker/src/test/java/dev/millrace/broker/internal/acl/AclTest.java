package dev.millrace.broker.internal.acl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.BrokerConnection;
import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The test's own connection is trusted, and sets up the user that a second one becomes. */
class AclTest {
  private static final String NO_KEY = "-NOPERM No permissions to access a key";

  private final TestBroker broker = new TestBroker();
  private BrokerConnection ann;

  @AfterEach
  void close() {
    broker.close();
  }

  @Test
  void commandsKeysAndChannelsAreChecked() {
    signIn("+@all -@hash +hget -config +config|get -select +select|0 ~a:* %R~r %W~w &news.*");
    expect(
        """
        SET a:1 v => OK
        MGET a:1 b => NO_KEY
        HSET a:h f v => -NOPERM User ann has no permissions to run the 'hset' command
        HGET a:h f => nil
        CONFIG GET nothing => {}
        CONFIG RESETSTAT => -NOPERM User ann has no permissions to run the 'config|resetstat' command
        SELECT 0 => OK
        SELECT 1 => -NOPERM User ann has no permissions to run the 'select' command
        SET w v => OK
        SET w v GET => NO_KEY
        EXISTS w => 1
        DEL r => NO_KEY
        BITFIELD r GET u8 0 => [0]
        BITFIELD r GET u8 0 SET u8 0 1 => NO_KEY
        PUBLISH news.1 m => 0
        PUBLISH sport m => -NOPERM No permissions to access a channel
        SORT a:l BY nosort => []
        SORT a:l BY a:* => -ERR BY option of SORT denied due to insufficient ACL permissions.
        SORT a:l GET b => -ERR GET option of SORT denied due to insufficient ACL permissions.
        SORT a:l STORE b => NO_KEY
        ACL WHOAMI => "ann"
        """);
  }

  @Test
  void aShardChannelNeedsTheRightToTheChannelAndToNoKey() {
    signIn("+@all &news ~sport");
    expect(
        """
        SPUBLISH news m => 0
        SPUBLISH sport m => -NOPERM No permissions to access a channel
        """);
  }

  @Test
  void aPasswordThatIsRemovedByItsHashNoLongerWorks() {
    signIn("allcommands");
    String hashOfPw = "30c952fab122c3f9759f02a6d95c3758b246b4fee239957b2d4fee46e26170c4";
    broker.expect("ACL SETUSER ann >other !" + hashOfPw + " => OK");
    assertThat(run("AUTH ann pw")).startsWith("-WRONGPASS");
    expect("AUTH ann other => OK");
  }

  @Test
  void aRefusedChangeOfUsersChangesNone() {
    signIn("+@all");
    broker.expect(
        """
        ACL DELUSER ann default => -ERR The 'default' user cannot be removed
        ACL SETUSER a\tb on => -ERR Usernames can't contain spaces or null characters
        ACL USERS => ["ann", "default"]
        """);
    expect("PING => PONG");
  }

  @Test
  void aCommandMustFitOneSelector() {
    signIn("(+copy +get %R~r) (+copy +set %W~w)");
    expect("GET r => nil\nSET w v => OK\nCOPY r w => NO_KEY");
  }

  @Test
  void aGroupsNameCannotDisguiseTheKeysOfARead() {
    signIn("+@all ~mine ~STREAMS");
    expect("XREADGROUP COUNT 1 GROUP STREAMS mine STREAMS secret > => NO_KEY");
  }

  @Test
  void rulesAreCheckedAgainAtExec() {
    signIn("+@all ~*");
    expect("MULTI => OK\nSET k v => QUEUED");
    broker.run("ACL SETUSER ann resetkeys");
    assertThat(run("EXEC")).contains("ACLs rules changed", "touch the specified keys");
    broker.expect("EXISTS k => 0");
    assertThat(broker.run("ACL LOG")).contains("\"context\": \"multi\"", "\"object\": \"k\"");
  }

  @Test
  void aUserWhoDeletesItselfRunsNothingMore() {
    signIn("+@all ~* &*");
    expect("MULTI => OK\nACL DELUSER ann => QUEUED\nSET k v => QUEUED");
    run("EXEC");
    broker.expect("EXISTS k => 0");
    assertThat(run("PING")).contains("closed");
  }

  @Test
  void aBlockedCommandIsCheckedWhenItWakes() {
    signIn("+@all ~*");
    CompletableFuture<Reply> popped = ann.callAsync("BLPOP", "k", 0);
    broker.expect("ACL SETUSER ann resetkeys => OK\nLPUSH k v => 1\nLLEN k => 1");
    assertThatThrownBy(popped::join).hasMessageContaining("NOPERM");
  }

  @Test
  void scriptsAndFunctionsRunAsTheirCaller() {
    broker.call(
        "FUNCTION",
        "LOAD",
        "#!lua name=l\nredis.register_function('f', function() return redis.call('get','b') end)");
    signIn("+@all ~a");
    assertThat(run("EVAL return(redis.call('get','b')) 0"))
        .startsWith("-ERR ACL failure in script: No permissions to access a key");
    assertThat(run("FCALL f 0")).startsWith("-ERR ACL failure in script");
    expect(
        """
        EVAL return(1) 1 b => NO_KEY
        EVAL return{redis.acl_check_cmd('get','a'),redis.acl_check_cmd('get','b')} 0 => [1, nil]
        """);
    broker.expect("FCALL f 0 => nil");
    assertThat(broker.run("ACL LOG")).contains("\"context\": \"lua\"", "cmd=fcall user=ann");
  }

  @Test
  void aFlowCarriesNoResultOutOfAnUnreadableQueue() {
    signIn("+@all ~mine %W~theirs");
    expect(
        """
        FLOW.ADD 2 mine other JOB mine 0 p JOB other 1 c => NO_KEY
        FLOW.ADD 2 mine theirs JOB mine 0 p JOB theirs 1 c => NO_KEY
        FLOW.ADD 2 mine theirs JOB theirs 0 p JOB mine 1 c => ["@1", "@1"]
        """);
    broker.run("FLOW.ADD 2 mine theirs JOB mine 0 p ID top JOB theirs 1 c");
    expect("JOB.CHILDREN mine top => NO_KEY");
  }

  @Test
  void aChildIsNoHandleOnAnAncestorsQueue() {
    broker.run("FLOW.ADD 3 top mid low JOB top 0 a ID a JOB mid 1 b ID b JOB low 2 c ID c");
    signIn("+@all ~low ~mid ~x");
    expect(
        """
        JOB.CANCEL low c => NO_KEY
        JOB.REMOVE low c => NO_KEY
        JOB.ADD low p ID c REPLACE => NO_KEY
        JOB.MADD low JOB p JOB p ID c REPLACE => NO_KEY
        QUEUE.DRAIN low => NO_KEY
        DEL low => NO_KEY
        RENAME low x => NO_KEY
        PEXPIRE low 1 => NO_KEY
        SET low v => NO_KEY
        JOB.ADD low p ID single => "single"
        JOB.CANCEL low single => 1
        """);
    broker.run("ACL SETUSER ann %W~top");
    expect("JOB.CANCEL low c => 1");
  }

  @Test
  void aRouteReachesNoFurtherThanItsAuthor() {
    broker.run("EXPIRY.ROUTE SET theirs secret:* q");
    signIn("+@all ~a:* %R~r:* %W~w:* ~exact ~odd\\* ~t[12]:*");
    expect(
        """
        EXPIRY.ROUTE SET r a:remind:* w:q WHEN /f v exact => OK
        EXPIRY.ROUTE SET r t[12]:x* a:q => OK
        EXPIRY.ROUTE SET r t[123]:* a:q => NO_KEY
        EXPIRY.ROUTE SET r a* a:q => NO_KEY
        EXPIRY.ROUTE SET r odd\\** a:q => NO_KEY
        EXPIRY.ROUTE SET r r:* a:q => NO_KEY
        EXPIRY.ROUTE SET r w:* a:q => NO_KEY
        EXPIRY.ROUTE SET r a:* r:q => NO_KEY
        EXPIRY.ROUTE SET r a:* exact => NO_KEY
        EXPIRY.ROUTE SET r a:* a:q WHEN /f v other => NO_KEY
        EXPIRY.ROUTE SET theirs a:* a:q => NO_KEY
        EXPIRY.ROUTE DEL theirs => NO_KEY
        EXPIRY.ROUTE DEL r => 1
        """);
  }

  @Test
  void anInProcessUserCannotResetItsWayToTrust() {
    signIn("+ping");
    broker.expect("CONFIG SET requirepass other => OK\nRESET => RESET\nPING => PONG");
    expect("RESET => RESET\nPING => -NOAUTH Authentication required.\nAUTH other => OK");
    assertThatThrownBy(() -> broker.broker().connectAs("ann", "wrong"))
        .hasMessageStartingWith("WRONGPASS");
  }

  @Test
  void aBadRuleChangesNothing() {
    signIn("+ping");
    assertThat(broker.run("ACL SETUSER ann -ping +nonsense")).contains("'+nonsense': Unknown");
    expect("PING => PONG");
  }

  @Test
  void noPasswordShows() {
    broker.run("CONFIG SET slowlog-log-slower-than 0");
    signIn("+@all");
    String shown =
        Stream.of(
                "ACL SETUSER bob >hush",
                "ACL SETUSER bob <hush2",
                "ACL SETUSER bob #hush",
                "ACL SETUSER bob (>hush)",
                "ACL SETUSER bob (>hush",
                "ACL DRYRUN bob AUTH hush",
                "AUTH bob hush3",
                "HELLO 2 AUTH bob hush3",
                "CONFIG SET requirepass hush",
                "CONFIG GET user",
                "ACL LIST",
                "ACL GETUSER bob",
                "ACL LOG",
                "SLOWLOG GET 100",
                "INFO everything")
            .map(this::run)
            .collect(Collectors.joining());
    assertThat(shown).contains("(redacted)", "acl_access_denied_auth:2").doesNotContain("hush");
  }

  private void signIn(String rules) {
    broker.expect("ACL SETUSER ann on >pw " + rules + " => OK");
    ann = broker.broker().connectAs("ann", "pw");
  }

  private String run(String line) {
    return TestBroker.run(ann, line);
  }

  private void expect(String script) {
    script
        .lines()
        .map(line -> line.split(" => "))
        .forEach(
            sides ->
                assertThat(run(sides[0]))
                    .as(sides[0])
                    .isEqualTo(sides[1].replace("NO_KEY", NO_KEY)));
  }
}
