package dev.millrace.cluster.move;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.cluster.move.Request.Kind;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A flush takes the keys of a moving slot only from the shard that has the slot. */
class LateFlushTest {
  private final SimulatedCluster cluster = new SimulatedCluster(1);

  @BeforeEach
  void beginMove() {
    cluster.a.broker.set("{t}k", "v");
    cluster.want("t", cluster.b);
  }

  @AfterEach
  void close() {
    cluster.close();
  }

  @Test
  void theSourceTakesBackWhatTheTargetLostBeforeServingIt() {
    atTakeOver(
        delivery -> {
          cluster.b.broker.call("FLUSHALL");
          cluster.b.failOver();
          delivery.run();
        });

    assertThatThrownBy(cluster::settle).hasMessageContaining("flushed");
    assertThat(cluster.a.broker.get("{t}k")).contains("v");
    assertThat(cluster.b.serves("t")).isFalse();

    cluster.settle();
    assertThat(cluster.b.broker.get("{t}k")).contains("v");
  }

  @Test
  void aFlushAfterTheTakeOverStaysThoughTheSourceAsksAgain() {
    atTakeOver(
        delivery -> {
          delivery.run();
          cluster.b.broker.call("FLUSHALL");
          throw new MoveException("the answer was lost");
        });

    assertThatThrownBy(cluster::settle).hasMessageContaining("answer was lost");
    cluster.settle();

    assertThat(cluster.b.broker.get("{t}k")).isEmpty();
    assertThat(cluster.a.serves("t")).isFalse();
  }

  /** Carries the first take-over in this way. */
  private void atTakeOver(Consumer<Runnable> carrier) {
    SimulatedCluster.Network usual = cluster.network;
    cluster.network =
        (request, delivery) -> {
          if (request.kind() == Kind.TAKE_OVER || request.kind() == Kind.TAKE_OVER_LATE) {
            cluster.network = usual;
            carrier.accept(delivery);
          } else {
            delivery.run();
          }
        };
  }
}
