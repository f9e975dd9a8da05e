package dev.millrace.broker.internal.handler.job;

import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A job takes from its queue the options that it does not give. */
class QueueDefaultsTest {
  private static final String DEFAULTS =
      "...\"attempts\": 3, ...\"backoff\": \"exponential\", \"backoff-delay\": 100,"
          + " \"max-backoff\": 150, \"jitter\": 10, \"timeout\": 5000...";

  @AutoClose private final Transcript jobs = new Transcript();

  @BeforeEach
  void configure() {
    jobs.expect(
        "QUEUE.CONFIG q default-attempts 3 default-backoff 100 default-backoff-exponential 1"
            + " default-max-backoff 150 default-jitter 10 default-timeout 5000");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "JOB.ADD q x",
        "JOB.MADD q JOB x",
        "FLOW.ADD 2 p q JOB p 0 x JOB q 1 x",
        "SCHEDULE.SET q s EVERY 10 JOB x\n+10",
        "EXPIRY.ROUTE SET r k q\nSET k x PX 10\n+10"
      })
  void everyKindOfAddGetsThem(String add) {
    jobs.expect(add + "\nJOB.GET q @1 => " + DEFAULTS);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ATTEMPTS 1 | "attempts": 1, ..."timeout": 5000}
          ATTEMPTS 7 | "attempts": 7, ..."timeout": 5000}
          TIMEOUT NONE | "attempts": 3, ..."jitter": 10}
          TIMEOUT 9 | "jitter": 10, "timeout": 9}
          JITTER 0 | "max-backoff": 150, "timeout": 5000}
          MAXBACKOFF 900 | "backoff-delay": 100, "max-backoff": 900, "jitter": 10
          BACKOFF FIXED 0 | "backoff": "fixed", "backoff-delay": 0, "timeout": 5000}
          """)
  void aJobsOwnOptionWinsEvenFromAStoredSchedule(String option, String shown) {
    jobs.expect("JOB.ADD q x " + option + "\nSCHEDULE.SET q s EVERY 10 JOB x " + option);
    jobs.broker.restart(Duration.ZERO);
    jobs.expect("+10");
    for (String read : new String[] {"JOB.GET q @1", "JOB.GET q @2", "SCHEDULE.GET q s"}) {
      jobs.expect(read + " => ..." + shown + "...");
    }
  }

  @Test
  void aChangeReachesLaterJobsOnly() {
    jobs.expect(
        """
        JOB.ADD q x
        SCHEDULE.SET q s EVERY 10 JOB x
        QUEUE.CONFIG q default-attempts 9
        +10
        JOB.UPDATE q @1 PRIORITY 1
        JOB.GET q @1 => ..."attempts": 3...
        JOB.GET q @2 => ..."attempts": 9...
        QUEUE.CONFIG q default-attempts 0 => -ERR default-attempts must be an integer from 1 to 2147483647
        """);
  }
}
