package dev.millrace.cluster.move;

import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import dev.millrace.cluster.move.Request.Kind;
import dev.millrace.server.TestServer;
import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A replica's close waits for its mover, which may be waiting for a commit that never comes. */
class LostMajorityTest {
  @ParameterizedTest
  @CsvSource({"BEGIN,source", "BEGIN,target", "RECORDS,source", "LIBRARIES,target"})
  void aMoverClosesWhileItWaitsForACommit(Kind lostAt, String loser) {
    try (SimulatedCluster cluster = new SimulatedCluster(1)) {
      cluster.a.broker.set("{t}k", "v");
      cluster.a.broker.call(
          "FUNCTION", "LOAD", "#!lua name=lib\nredis.register_function('f', function() end)");
      cluster.want("t", cluster.b);
      // The target works on the source's thread here, so one close interrupts both.
      SimulatedLog log = loser.equals("source") ? cluster.a.log : cluster.b.log;
      cluster.network =
          (request, delivery) -> {
            if (request.kind() == lostAt) {
              log.loseMajority();
            }
            delivery.run();
          };

      cluster.a.mover.start();
      TestServer.await(log::isAwaitedInVain);

      assertTimeoutPreemptively(Duration.ofSeconds(30), cluster.a.mover::close);
    }
  }
}
