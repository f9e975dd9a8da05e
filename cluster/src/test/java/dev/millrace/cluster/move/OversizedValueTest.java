package dev.millrace.cluster.move;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.internal.config.HeapShares;
import dev.millrace.broker.internal.engine.Engine;
import org.junit.jupiter.api.Test;

class OversizedValueTest {
  @Test
  void aStringThatTheTargetCouldNotJournalStaysWhereItIs() {
    try (SimulatedCluster cluster = new SimulatedCluster(1)) {
      cluster.a.broker.call("SETRANGE", "{t}k", 9 << 20, "end");
      cluster.b.broker.unwrap(Engine.class).settings().setHeap(new HeapShares(16 << 20));
      cluster.want("t", cluster.b);

      assertThatThrownBy(cluster::settle).hasMessageContaining("too large for its heap");

      assertThat(cluster.a.broker.call("GETRANGE", "{t}k", -3, -1).asString()).isEqualTo("end");
    }
  }
}
