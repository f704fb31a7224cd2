// Categorises each line of standard input with Lucene alone: see docs/plain-query.md.
//     java -cp LUCENE_JARS examples/Categorize.java MODEL < queries.txt
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.lucene.search.BooleanClause.Occur.*;

import java.io.*;
import java.nio.file.*;
import java.util.*;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.custom.CustomAnalyzer;
import org.apache.lucene.analysis.miscellaneous.PerFieldAnalyzerWrapper;
import org.apache.lucene.document.*;
import org.apache.lucene.index.*;
import org.apache.lucene.queryparser.classic.QueryParser;
import org.apache.lucene.search.*;
import org.apache.lucene.search.similarities.Similarity;
import org.apache.lucene.store.*;
import org.apache.lucene.util.QueryBuilder;

public class Categorize {
  record Hit(String id, float score) {}

  final Map<String, String> about = new HashMap<>();
  final Map<Integer, String> ids = new HashMap<>();
  final Map<String, Query> vetoes = new HashMap<>(), includes = new HashMap<>();
  final IndexSearcher searcher;
  final Analyzer analyzer;

  Categorize(DirectoryReader model) throws Exception {
    model.getIndexCommit().getUserData().forEach((key, value) -> about.put(key.replace("lucene-mles.query.", ""), value));
    if (!about.containsKey("fields")) throw new IOException("No learned weights here: run `mles refit MODEL`.");
    Path files = Files.createTempDirectory("mles"); // Lucene's factories read word lists from files.
    Map<String, Analyzer> analyzers = new HashMap<>();
    for (String key : about.keySet()) if (key.matches("file\\.\\d+\\.txt")) Files.writeString(files.resolve(key.substring(5)), about.get(key));
    for (String key : about.keySet()) if (key.startsWith("analyzer.")) analyzers.put(key.substring(9), chain(about.get(key), files));
    for (File file : files.toFile().listFiles()) file.delete();
    Files.delete(files);
    analyzers.put("contents", analyzers.get("terms"));
    analyzer = new PerFieldAnalyzerWrapper(analyzers.get("text"), analyzers);
    searcher = new IndexSearcher(model);
    searcher.setSimilarity(new Similarity() { // A term scores its frequency, which is its weight.
      public long computeNorm(FieldInvertState state) { return 1; }
      public SimScorer scorer(float boost, CollectionStatistics all, TermStatistics... terms) {
        return new SimScorer() { public float score(float frequency, long norm) { return boost * frequency; } };
      }
    });
    QueryParser parser = new QueryParser("text", analyzers.get("rules"));
    for (ScoreDoc each : searcher.search(new FieldExistsQuery("number"), model.maxDoc()).scoreDocs) {
      Document category = searcher.storedFields().document(each.doc);
      ids.put(each.doc, category.get("id"));
      for (String rule : category.getValues("veto")) vetoes.put(category.get("id"), parser.parse(rule));
      for (String rule : category.getValues("include")) includes.put(category.get("id"), parser.parse(rule));
    }
  }

  static Analyzer chain(String lines, Path files) throws IOException {
    CustomAnalyzer.Builder builder = CustomAnalyzer.builder(files);
    for (String line : lines.split("\n")) {
      String[] step = line.split("\t", -1), parameters = Arrays.copyOfRange(step, 2, step.length);
      if (step[0].equals("charFilter")) builder.addCharFilter(step[1], parameters);
      else if (step[0].equals("tokenizer")) builder.withTokenizer(step[1], parameters);
      else builder.addTokenFilter(step[1], parameters);
    }
    return builder.build();
  }

  /** Best first. A score of 1 or more is assigned; a lower one is a guess. Any thread may call it. */
  List<Hit> categorize(String text) throws IOException {
    QueryBuilder words = new QueryBuilder(analyzer);
    words.setEnableGraphQueries(false);
    // A category must have seen a term of the text, and a narrow category most of them.
    Query some = words.createBooleanQuery("contents", text);
    Query most = words.createMinShouldMatchQuery("contents", text, Float.parseFloat(about.get("share")));
    BooleanQuery.Builder query = new BooleanQuery.Builder();
    if (some != null) query.add(some, FILTER).add(new BooleanQuery.Builder()
        .add(new TermQuery(new Term("narrow", "yes")), FILTER).add(most, MUST_NOT).build(), MUST_NOT);
    else query.add(new MatchNoDocsQuery(), FILTER);
    for (String field : about.get("fields").split(" "))
      Optional.ofNullable(words.createBooleanQuery(field, text)).ifPresent(each -> query.add(each, SHOULD));
    double length = Math.sqrt(Math.min(text.trim().length(), Integer.parseInt(about.get("longest"))));
    double scale = Double.parseDouble(about.get("scale")), least = Double.parseDouble(about.get("least"));
    Map<String, Float> scores = new HashMap<>();
    for (ScoreDoc hit : searcher.search(query.build(), ids.size()).scoreDocs) {
      float score = (float) ((short) (int) hit.score * scale / length); // Weights are signed 16-bit numbers.
      if (score >= least) scores.put(ids.get(hit.doc), score);
    }
    if (!includes.isEmpty() || !Collections.disjoint(vetoes.keySet(), scores.keySet())) applyRules(text, scores);
    return scores.entrySet().stream().map(each -> new Hit(each.getKey(), each.getValue()))
        .sorted(Comparator.comparing(Hit::score).reversed().thenComparing(Hit::id)).toList();
  }

  /** A rule is a query on the text, so the text becomes an index of one document. */
  void applyRules(String text, Map<String, Float> scores) throws IOException {
    try (IndexWriter writer = new IndexWriter(new ByteBuffersDirectory(), new IndexWriterConfig(analyzer).setCommitOnClose(false))) {
      writer.addDocument(List.of("text", "written", "exact").stream().map(field -> new TextField(field, text, Field.Store.NO)).toList());
      try (DirectoryReader reader = DirectoryReader.open(writer)) {
        IndexSearcher one = new IndexSearcher(reader);
        for (String id : includes.keySet()) if (one.count(includes.get(id)) > 0) scores.merge(id, 1f, Math::max);
        for (String id : List.copyOf(scores.keySet())) if (vetoes.containsKey(id) && one.count(vetoes.get(id)) > 0) scores.remove(id);
      }
    }
  }

  public static void main(String[] arguments) throws Exception {
    Categorize model = new Categorize(DirectoryReader.open(FSDirectory.open(Path.of(arguments[0]))));
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    PrintStream out = new PrintStream(System.out, true, UTF_8);
    for (String line; (line = in.readLine()) != null; )
      out.println(model.categorize(line).stream().findFirst()
          .map(best -> best.id + "\t" + (best.score >= 1 ? "assigned" : "guess") + "\t" + best.score).orElse(""));
  }
}
