package dev.millrace.spring.internal.outbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.client.transport.Request;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Size;

class RowTest {
  @Property(tries = 100, seed = "1")
  void aCommandIsReadAsItWasStored(@ForAll @Size(max = 5) List<byte[]> arguments) {
    Request request = new Request("JOB.ADD");
    arguments.forEach(request::add);

    assertThat(Row.decode(Row.encode(request))).containsExactlyElementsOf(request.words());
  }

  @Property(tries = 300, seed = "1")
  void otherBytesAreDamage(@ForAll byte[] stored) {
    assertThat(new Row(1, null, Row.decode(stored), null, 0).kind()).isEqualTo(Row.Kind.DAMAGED);
  }
}
