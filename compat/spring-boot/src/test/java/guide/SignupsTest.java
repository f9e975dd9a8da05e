package guide;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.server.junit.MillraceServer;
import dev.millrace.spring.test.MillraceSpringTest;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.jdbc.core.JdbcTemplate;

@MillraceSpringTest
class SignupsTest {
  @Autowired MillraceServer millrace;
  @Autowired Signups signups;
  @Autowired JdbcTemplate jdbc;

  @Test
  void aUserIsWelcomedOnce() {
    signups.signUp("ann@example.org");
    assertThatThrownBy(() -> signups.signUp("ann@example.org"))
        .isInstanceOf(DuplicateKeyException.class);

    millrace.runUntilIdle();

    millrace.assertEnqueued("welcome", new Signups.Welcome("ann@example.org"));
    assertThat(jdbc.queryForObject("SELECT welcomed FROM users", Boolean.class)).isTrue();
  }
}
