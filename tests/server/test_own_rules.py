TUGS = "CONSTRUCT { ?x a :Tug } WHERE { ?x :tows ?y }"


def test_rules_are_added_changed_and_removed_while_serving(client, server, cli, tmp_path):
    def tug():
        return [float(p) for (p,) in client.rows("SELECT ?p { :tern a :Tug {| ob:confidence ?p |} }")]

    (file := tmp_path / "tugs.rq").write_text(f"# strength: 0.5\n{TUGS}")
    assert (cli("load", server.folder, file).exit_code, tug()) == (0, [0.4])

    refusal = client.update('INSERT DATA { :odd ob:forbid "ASK { ?x :tows* ?x }" }')
    assert (refusal.status, ":odd" in refusal.text, ":tows*" in refusal.text) == (400, True, True)
    assert (client.update("DELETE WHERE { ?rule ob:strength ?s }").status, tug()) == (200, [0.8])
    assert (client.update("DELETE WHERE { ?rule ob:construct ?text }").status, tug()) == (200, [])

    # The document's prefix is not the store's.
    document = (
        f'PREFIX rdf: <http://example.org/> [] <urn:oxibelief:construct> "{TUGS.replace(":", "rdf:")}" .'
    )
    assert client.send("POST", "/store?default", document, "text/turtle").status < 300
    assert tug() == [0.8]
