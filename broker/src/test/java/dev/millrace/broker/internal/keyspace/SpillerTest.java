package dev.millrace.broker.internal.keyspace;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.engine.Engine;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class SpillerTest {
  @AutoClose private final TestBroker broker = TestBroker.spillingOnRequest();

  @Test
  void aSweepThatRanOutOfHeapBringsNoOldValueBack() {
    Engine engine = broker.broker().unwrap(Engine.class);
    Spiller spiller = new Spiller(engine.keyspace(), broker.blocks());
    broker.expect("MSET changed old deleted old => OK");
    broker.blocks().failNextWrite();
    engine.run(
        () ->
            assertThatThrownBy(() -> spiller.spillWhole(Long.MAX_VALUE, Long.MAX_VALUE))
                .isInstanceOf(OutOfMemoryError.class));
    broker.expect("SET changed newer => OK\nDEL deleted => 1");

    engine.run(() -> spiller.spillWhole(Long.MAX_VALUE, Long.MAX_VALUE));

    broker.expect("GET deleted => nil\nGET changed => \"newer\"");
  }
}
