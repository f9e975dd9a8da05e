package dev.millrace.client;

import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs each test in process, over the network, and on a cluster of one node. */
@ParameterizedClass
@EnumSource(Rig.Way.class)
abstract class OnEachTransport {
  static final JobOptions OPTIONS = JobOptions.defaults();

  @Parameter Rig.Way way;
  Rig rig;
  JobQueue<String> queue;

  @BeforeEach
  void open() {
    rig = new Rig(way);
    queue = rig.client.queue("work", String.class);
  }

  @AfterEach
  void close() {
    rig.close();
  }

  List<String> payloads(JobState state) {
    return queue.list(state, 0, 100).items().stream().map(JobDetails::payload).toList();
  }
}
