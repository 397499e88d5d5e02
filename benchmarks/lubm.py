"""The 14 queries of the Lehigh University Benchmark (Guo, Pan and Heflin, 2005), on its first department."""

PREFIXES = """
PREFIX : <http://www.lehigh.edu/~zhp2/2004/0401/univ-bench.owl#>
PREFIX department: <http://www.Department0.University0.edu/>
"""
UNIVERSITY, DEPARTMENT = "<http://www.University0.edu>", "<http://www.Department0.University0.edu>"
PATTERNS = (
    "?x a :GraduateStudent ; :takesCourse department:GraduateCourse0",
    "?x a :GraduateStudent ; :memberOf ?z ; :undergraduateDegreeFrom ?y . "
    "?z a :Department ; :subOrganizationOf ?y . ?y a :University",
    "?x a :Publication ; :publicationAuthor department:AssistantProfessor0",
    f"?x a :Professor ; :worksFor {DEPARTMENT} ; :name ?name ; :emailAddress ?email ; :telephone ?phone",
    f"?x a :Person ; :memberOf {DEPARTMENT}",
    "?x a :Student",
    "department:AssociateProfessor0 :teacherOf ?y . ?x :takesCourse ?y ; a :Student . ?y a :Course",
    f"?y a :Department ; :subOrganizationOf {UNIVERSITY} . ?x :memberOf ?y ; a :Student ; :emailAddress ?z",
    "?x :advisor ?y ; :takesCourse ?z ; a :Student . ?y :teacherOf ?z ; a :Faculty . ?z a :Course",
    "?x a :Student ; :takesCourse department:GraduateCourse0",
    f"?x a :ResearchGroup ; :subOrganizationOf {UNIVERSITY}",
    f"?x a :Chair ; :worksFor ?y . ?y a :Department ; :subOrganizationOf {UNIVERSITY}",
    f"{UNIVERSITY} :hasAlumnus ?x . ?x a :Person",
    "?x a :UndergraduateStudent",
)
ANSWERS = [4, 0, 6, 34, 719, 678, 67, 678, 13, 4, 10, 1, 1, 532]


def answer_counts(kb):
    return [sum(1 for _ in kb.query(f"{PREFIXES} SELECT * {{ {pattern} }}")) for pattern in PATTERNS]
