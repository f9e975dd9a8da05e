package dev.millrace.client.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SslVerifyMode;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BrokerUrlTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          redis://:secret@host?timeout=30          | a unit
          redis://host?timeout=30sec               | a unit
          redis://host?timeout=1.5s                | a unit
          redis://host?timeout=-1s                 | a unit
          redis://host?timeout=PT30S               | a unit
          redis://host?timeout=                    | a unit
          redis://host?timeout=0s                  | from 1ms
          redis://host?timeout=999999999d          | to 365d
          redis://host?timeout=1s&timeout=2s       | timeout twice
          redis://host?timout=1s                   | option is unknown
          redis://host?password=secret             | option is unknown
          redis://host?ssl=true                    | option is unknown
          redis://host?verifyPeer=NONE             | needs rediss
          redis://bob:@host                        | password is empty
          redis://secret@host                      | no colon
          redis://:secret/1@host                   | %2F
          redis://host:1?secret@host               | %3F
          redis://bob:secret#@host                 | %23
          redis://:secret%@host                    | %25
          redis://bob:secret                       | port must be
          redis://host:0                           | port must be
          redis://host:65536                       | port must be
          redis://host:                            | port must be
          redis://:secret@                         | host is missing
          redis://:6379                            | host is missing
          redis://a,,b                             | host is missing
          redis://::1                              | in brackets
          redis://host/secret                      | database must be
          redis://host/1?db=2                      | database twice
          host:6379                                | begin with redis://
          http://:secret@host                      | begin with redis://
          ''                                       | begin with redis://
          redis://:secret@a,redis://b              | must have the same
          """)
  void aTrapIsNamedWithoutThePassword(String url, String cause) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> BrokerUrl.parse(url))
        .withMessageContaining(cause)
        .withMessageNotContaining("secret")
        .withNoCause();
  }

  @Test
  void everyPartIsRead() {
    BrokerUrl url =
        BrokerUrl.parse(
            "rediss://ann:p@s+s:%2F@app_node_1,[::1]:7000/3?timeout=2m&clientName=web&verifyPeer=ca\n");
    assertThat(url.addresses)
        .containsExactly(new Address("app_node_1", 6379), new Address("::1", 7000));
    assertThat(url.timeout).isEqualTo(Duration.ofMinutes(2));
    RedisURI uri = lettuce(url);
    assertThat(List.of(uri.isSsl(), uri.getDatabase(), uri.getClientName(), uri.getVerifyMode()))
        .isEqualTo(List.of(true, 3, "web", SslVerifyMode.CA));
    assertThat(login(url).getUsername()).isEqualTo("ann");
    assertThat(new String(login(url).getPassword())).isEqualTo("p@s+s:/");
  }

  @Test
  void wholeUrlsCanBeListedAndAnEmptyLoginIsNone() {
    BrokerUrl url = BrokerUrl.parse("redis://:@a:1/, redis://b:2");
    assertThat(url.addresses).containsExactly(new Address("a", 1), new Address("b", 2));
    assertThat(login(url).hasPassword()).isFalse();
  }

  @Test
  void aUnixSocketIsRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> BrokerUrl.parse("redis-socket:///run/m.sock"))
        .withMessageContaining("must begin with redis://");
  }

  @Property(seed = "7", tries = 300)
  void anEscapedLoginArrivesEqual(@ForAll("text") String user, @ForAll("text") String password) {
    RedisCredentials login =
        login(BrokerUrl.parse("redis://" + escape(user) + ":" + escape(password) + "@host"));
    assertThat(login.getUsername()).isEqualTo(user);
    assertThat(new String(login.getPassword())).isEqualTo(password);
  }

  @Property(seed = "7", tries = 3000)
  void anyTextIsReadOrRefusedWithoutBeingRepeated(@ForAll("pieces") List<String> pieces) {
    BrokerUrl url;
    try {
      url = BrokerUrl.parse("redis://" + String.join("", pieces));
    } catch (IllegalArgumentException e) {
      assertThat(e).hasMessageStartingWith("the URL is not").hasMessageNotContaining("secret");
      return;
    }
    assertThat(lettuce(url).getHost()).isNotEmpty();
    assertThat(url.timeout).isPositive();
  }

  @Provide
  Arbitrary<String> text() {
    return Arbitraries.strings().ascii().withChars("é日").ofMinLength(1).ofMaxLength(12);
  }

  @Provide
  Arbitrary<List<String>> pieces() {
    return Arbitraries.of(
            "secret| |:|@|/|?|#|%|%2F|&|=|,|[|]|::1|0|7|99999999999|s|timeout=|db=|redis://|\n"
                .split("\\|", -1))
        .list()
        .ofMaxSize(7);
  }

  private static String escape(String text) {
    return URLEncoder.encode(text, UTF_8).replace("+", "%20");
  }

  private static RedisURI lettuce(BrokerUrl url) {
    return url.toLettuce(url.addresses.get(0), url.timeout);
  }

  private static RedisCredentials login(BrokerUrl url) {
    return lettuce(url).getCredentialsProvider().resolveCredentials().block();
  }
}
