// Searches a tagged Anserini index, raising the documents that share the query's category.
//     javac -proc:none -cp LUCENE_JARS -d classes examples/*.java
//     java -cp LUCENE_JARS:classes CategorisedSearch MODEL INDEX QUERY
import static org.apache.lucene.search.BooleanClause.Occur.*;

import java.nio.file.Path;
import org.apache.lucene.analysis.en.EnglishAnalyzer;
import org.apache.lucene.index.*;
import org.apache.lucene.search.*;
import org.apache.lucene.store.FSDirectory;
import org.apache.lucene.util.QueryBuilder;

public class CategorisedSearch {
  static final float BOOST = 2;

  static DirectoryReader open(String path) throws Exception {
    return DirectoryReader.open(FSDirectory.open(Path.of(path)));
  }

  public static void main(String[] arguments) throws Exception {
    Categorize model = new Categorize(open(arguments[0]));
    IndexSearcher searcher = new IndexSearcher(open(arguments[1]));
    Query words = new QueryBuilder(new EnglishAnalyzer()).createBooleanQuery("contents", arguments[2]);
    if (words == null) return;
    BooleanQuery.Builder query = new BooleanQuery.Builder().add(words, MUST);
    for (Categorize.Hit category : model.categorize(arguments[2])) {
      System.out.println("category\t" + category.id());
      Query tagged = new ConstantScoreQuery(new TermQuery(new Term("category", category.id())));
      query.add(new BoostQuery(tagged, BOOST * Math.min(category.score(), 1)), SHOULD);
    }
    for (ScoreDoc hit : searcher.search(query.build(), 10).scoreDocs)
      System.out.println(searcher.storedFields().document(hit.doc).get("id") + "\t" + hit.score);
  }
}
