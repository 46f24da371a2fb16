from faultshot.cli.terminal import complain, with_flags


def test_a_setting_becomes_its_flag_and_other_text_stays():
    message = "Set `sample_rate`, `settings` or `method=wcbdc`, in `plant.toml` or `public`."
    assert with_flags(message) == (
        "Set --sample-rate, --set or --method wcbdc, in `plant.toml` or `public`."
    )


def test_messages_are_shown_with_flags(capsys):
    complain("Set `rpm`.")
    assert capsys.readouterr().err == "Set --rpm.\n"
